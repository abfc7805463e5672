import { AggregatorRegistry, collectDefaultMetrics, Registry } from "prom-client";
import type { Engine } from "../engine/engine.js";
import {
  amplificationFamily,
  engineFamilies,
  type Family,
  requestFamilies,
  storedFamilies,
  webhookFamily,
} from "./families.js";

/** CPU, memory, garbage collection and event-loop delay, which belong to the process and not to an engine. */
const runtime = new Registry();
collectDefaultMetrics({ register: runtime, prefix: "fanline_" });
// These are gauges, though named as counters, and each repeats the sum of another metric.
for (const name of ["handles", "requests", "resources"])
  runtime.removeSingleMetric(`fanline_nodejs_active_${name}_total`);

export interface Scrape {
  type: string;
  text: string;
}

/** In place of prom-client's choices. An average would hide one stalled process, and the parent starts first. */
const AGGREGATORS: Record<string, Family["aggregator"]> = { average: "max", omit: "min" };

export async function collectRuntime(): Promise<Family[]> {
  const families = (await runtime.getMetricsAsJSON()) as unknown as Family[];
  return families.map((family) => ({
    ...family,
    aggregator: AGGREGATORS[family.aggregator] ?? family.aggregator,
  }));
}

/** The engine counts in plain numbers, which become metrics only here. */
export async function collect(engine: Engine): Promise<Family[]> {
  const { monitor, notifier } = engine.services;
  const vitals = await monitor.vitals();
  return [
    ...engineFamilies(vitals),
    ...storedFamilies(vitals),
    webhookFamily(notifier.counters),
    ...requestFamilies(monitor.requests),
    ...(await collectRuntime()),
  ];
}

/** Families of one name become one, by their aggregator. */
export async function render(families: Family[]): Promise<Scrape> {
  // This is prom-client's way to take values that were counted elsewhere.
  const registry = AggregatorRegistry.aggregate([
    [amplificationFamily(families), ...families].map(({ values, ...family }) => ({
      ...family,
      values: values.map((sample) => ({ labels: {}, ...sample })),
    })),
  ]);
  return { type: runtime.contentType, text: await registry.metrics() };
}
