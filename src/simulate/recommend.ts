import { marginOfMean, mean } from "./statistics.js";
import type { Result } from "./trial.js";

/** However steady the rounds, a smaller difference can come from where the engines happen to lie in memory. */
const LEAST_DIFFERENCE = 0.05;

export type Measured = Pick<
  Result,
  "name" | "strategy" | "threshold" | "pulledAccounts" | "cpuMicrosPerRequest" | "cpuMicrosByRound"
>;

export interface Recommendation {
  cheapest: string;
  /** The others that this run cannot tell from the cheapest. */
  withinNoise: string[];
  /** What to set. Empty if the present threshold does as well. */
  variables: Record<string, string>;
  text: string;
}

/** Round by round, since every candidate meets the same requests, at nearly the same moment. */
function costsMore(result: Measured, best: Measured): boolean {
  const excess = result.cpuMicrosByRound.map(
    (cpu, round) => cpu / (best.cpuMicrosByRound[round] as number) - 1,
  );
  return mean(excess) > Math.max(LEAST_DIFFERENCE, marginOfMean(excess));
}

/** `pulledNow` is how many accounts the present threshold pulls. A change is advised only for a gain beyond noise. */
export function recommend(
  results: readonly Measured[],
  threshold: number,
  pulledNow: number,
): Recommendation {
  const ranked = results.toSorted((a, b) => a.cpuMicrosPerRequest - b.cpuMicrosPerRequest);
  const best = ranked[0] as Measured;
  const tied = ranked.filter((result) => !costsMore(result, best));
  const withinNoise = tied.slice(1).map(({ name }) => name);
  const finding =
    tied.length === results.length
      ? "The differences in CPU are all within noise."
      : `The least CPU went to ${best.name}${withinNoise.length > 0 ? `; within noise of it: ${withinNoise.join(", ")}` : ""}.`;

  const present = tied.find(({ pulledAccounts }) => pulledAccounts === pulledNow);
  // Hybrid is preferred, as it alone adapts to bursts and to accounts that grow.
  const chosen = tied.find(({ strategy }) => strategy === "hybrid") ?? best;
  const [name, value] =
    chosen.strategy === "hybrid"
      ? ["FANLINE_THRESHOLD", String(chosen.threshold)]
      : ["FANLINE_STRATEGY", chosen.strategy];
  const advice = present
    ? `Keep hybrid with the threshold of ${threshold.toLocaleString("en-US")}${present.strategy === "hybrid" ? "" : `, which on this graph is ${present.name}`}.`
    : `Set ${name}=${value}.`;
  return {
    cheapest: best.name,
    withinNoise,
    variables: present ? {} : { [name]: value },
    text: `${finding} ${advice}`,
  };
}
