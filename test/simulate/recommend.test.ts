import { expect, it } from "vitest";
import { candidatesFor, suitedThresholds } from "../../src/simulate/candidates.js";
import { recommend } from "../../src/simulate/recommend.js";
import { marginOfMean, mean } from "../../src/simulate/statistics.js";

/** For push, hybrid 100 and pull. */
function measured(...rounds: number[][]) {
  return candidatesFor([500, 50, 5], [100]).map((candidate, at) => ({
    ...candidate,
    cpuMicrosByRound: rounds[at],
    cpuMicrosPerRequest: mean(rounds[at]),
  }));
}

it("advises a threshold that is cheaper in every round, though the machine's load swings", () => {
  const advice = recommend(measured([20, 60, 40], [10, 30, 20], [30, 90, 60]), 10_000, 0);
  expect(advice).toMatchObject({ cheapest: "hybrid 100", withinNoise: [] });
  expect(advice.variables).toEqual({ FANLINE_THRESHOLD: "100" });
});

it("advises no change for a difference that is small or unsteady", () => {
  const advice = recommend(measured([8, 20, 9], [10, 10, 10], [10.2, 10.2, 10.2]), 10_000, 0);
  expect(advice.variables).toEqual({});
  expect(advice.text).toMatch(/all within noise\. Keep/);
});

it("advises a pure strategy only when no hybrid is near it", () => {
  const advise = (hybrid: number) =>
    recommend(measured([30, 30, 30], [hybrid, hybrid, hybrid], [10, 10, 10]), 10_000, 0).variables;
  expect(advise(20)).toEqual({ FANLINE_STRATEGY: "pull" });
  expect(advise(10.3)).toEqual({ FANLINE_THRESHOLD: "100" });
});

it("has margins near Student's t", () => {
  expect(marginOfMean([1, 2, 3])).toBeCloseTo(4.303 / Math.sqrt(3), 1);
  expect(marginOfMean([1, 2, 3, 4, 5, 6, 7])).toBeCloseTo(2.447 * Math.sqrt(2 / 3), 1);
});

it("tries only thresholds that pull somebody", () => {
  expect(suitedThresholds([1_000_000, 50, 10, 3, 0])).toEqual([100, 1_000, 10_000, 100_000]);
  expect(suitedThresholds([7, 7, 7])).toEqual([]);
});
