import { AggregatorRegistry, collectDefaultMetrics, Registry } from "prom-client";
import type { Engine } from "../engine/engine.js";
import { engineFamilies, requestFamilies, storedFamilies, webhookFamily } from "./families.js";

/** CPU, memory, garbage collection and event-loop delay, which belong to the process and not to an engine. */
const runtime = new Registry();
collectDefaultMetrics({ register: runtime, prefix: "fanline_" });
// These are gauges, though named as counters, and each repeats the sum of another metric.
for (const name of ["handles", "requests", "resources"])
  runtime.removeSingleMetric(`fanline_nodejs_active_${name}_total`);

/** The engine counts in plain numbers, which become metrics only here. */
export async function scrape(engine: Engine): Promise<{ type: string; text: string }> {
  const { monitor, notifier } = engine.services;
  const vitals = await monitor.vitals();
  const families = [
    ...engineFamilies(vitals),
    ...storedFamilies(vitals),
    webhookFamily(notifier.counters),
    ...requestFamilies(monitor.requests),
  ];
  // This is prom-client's way to take values that were counted elsewhere.
  const counted = AggregatorRegistry.aggregate([
    families.map(({ values, ...family }) => ({
      ...family,
      aggregator: "first",
      values: values.map((sample) => ({ labels: {}, ...sample })),
    })),
  ]);
  return { type: runtime.contentType, text: await Registry.merge([counted as Registry, runtime]).metrics() };
}
