import type { Strategy } from "../model/routing.js";
import type { SettingOptions } from "../settings/definitions.js";

const THRESHOLDS = 4;

/** Leaves the threshold alone to decide. Requests come far faster than in life, which would set off the other rules. */
export const FIXED_ROUTING = {
  prolificRate: 1_000_000_000,
  lagObjective: "24h",
  routeByCost: false,
} satisfies SettingOptions;

export interface Candidate {
  name: string;
  strategy: Strategy;
  threshold?: number;
  pulledAccounts: number;
}

/** Round numbers, evenly spaced on a log scale from the median account to the largest. `followers` is descending. */
export function suitedThresholds(followers: readonly number[]): number[] {
  const largest = followers[0] as number;
  const middle = Math.max(1, followers[followers.length >> 1] as number);
  const all = Array.from({ length: THRESHOLDS }, (_, at) =>
    Number(Math.round(middle * (largest / middle) ** ((at + 1) / (THRESHOLDS + 1))).toPrecision(1)),
  );
  return [...new Set(all)].filter((threshold) => threshold < largest);
}

/** From pushing everyone to pulling everyone. */
export function candidatesFor(followers: readonly number[], thresholds: readonly number[]): Candidate[] {
  const hybrids = [...new Set(thresholds)]
    .sort((a, b) => b - a)
    .map(
      (threshold): Candidate => ({
        name: `hybrid ${threshold.toLocaleString("en-US")}`,
        strategy: "hybrid",
        threshold,
        pulledAccounts: followers.filter((count) => count > threshold).length,
      }),
    );
  return [
    { name: "push", strategy: "push", pulledAccounts: 0 },
    ...hybrids,
    { name: "pull", strategy: "pull", pulledAccounts: followers.length },
  ];
}
