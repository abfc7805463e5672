import { expect, it } from "vitest";
import { latencyMs, rateBetween } from "../../console/measures.js";

const report = (id, second, activity) => ({
  id,
  reportedAt: new Date(second * 1_000).toISOString(),
  activity,
});

it("takes each process's rate over its own reports, unmoved by one that leaves or joins", () => {
  const posts = (id, second, postsPushed) => report(id, second, { postsPushed });
  const rate = rateBetween(
    { processes: [posts("a", 0, 100), posts("b", 1, 0), posts("idle", 0, 7), posts("left", 0, 9_000)] },
    { processes: [posts("a", 5, 150), posts("b", 3, 8), posts("idle", 0, 7), posts("joined", 5, 5_000)] },
  );
  expect(rate((activity) => activity.postsPushed)).toBe(10 + 4);
});

it("finds quantiles among the latest requests alone", () => {
  const status = (second, buckets) => ({
    processes: [report("a", second, { latency: { timeline: { buckets } } })],
  });
  // 80 requests took from 0.5 to 1 ms, and 20 from 2.5 to 5 ms.
  const rate = rateBetween(status(0, [900]), status(1, [900, 0, 0, 80, 0, 20]));
  expect(latencyMs(rate, 0.4)).toBeCloseTo(0.75);
  expect(latencyMs(rate, 0.9)).toBeCloseTo(3.75);
  expect(latencyMs(rateBetween(status(0, [900]), status(1, [900])), 0.5)).toBeNull();
});
