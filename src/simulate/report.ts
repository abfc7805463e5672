import type { Simulation } from "./simulate.js";
import { marginOfMean } from "./statistics.js";
import type { Result } from "./trial.js";

export interface Measure {
  title: string;
  unit: string;
  of(result: Result): number;
  margin?(result: Result): number;
}

export const MEASURES: Measure[] = [
  { title: "Writes", unit: "per post", of: (result) => result.writesPerPost },
  { title: "Read p50", unit: "µs", of: (result) => result.readMicros.p50 },
  { title: "Read p99", unit: "µs", of: (result) => result.readMicros.p99 },
  { title: "Lag p99", unit: "ms", of: (result) => result.lagMs.p99 },
  { title: "Memory", unit: "MB", of: (result) => result.memoryBytes / 2 ** 20 },
  {
    title: "CPU",
    unit: "µs per request",
    of: (result) => result.cpuMicrosPerRequest,
    margin: (result) => marginOfMean(result.cpuMicrosByRound),
  },
];

function figure(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: value < 100 ? 1 : 0 });
}

export function cell({ of, margin }: Measure, result: Result): string {
  return figure(of(result)) + (margin ? ` ± ${figure(margin(result))}` : "");
}

/** What was run, in sentences. */
export function conditions({ graph, traffic }: Simulation): string[] {
  return [
    `${figure(graph.accounts)} accounts and ${figure(graph.follows)} follows; the largest has ${figure(graph.mostFollowers)} followers.`,
    `${figure(graph.readers)} readers, ${traffic.readsPerPost} reads per post, ${traffic.rounds} rounds of ${figure(traffic.requests)} requests.`,
  ];
}

/** Two rows of headings, and one for each candidate. */
export function comparison({ results }: Simulation): string[][] {
  return [
    ["", "Pulled", ...MEASURES.map(({ title }) => title)],
    ["", "accounts", ...MEASURES.map(({ unit }) => unit)],
    ...results.map((result) => [
      result.name,
      figure(result.pulledAccounts),
      ...MEASURES.map((measure) => cell(measure, result)),
    ]),
  ];
}
