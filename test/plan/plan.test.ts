import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { pulledAbove } from "../../src/plan/graph.js";
import { plan } from "../../src/plan/plan.js";
import { parseScenario } from "../../src/plan/scenario.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { fanline } from "../cli/fanline-process.js";

const COSTS = {
  machine: "round numbers",
  cpu: {
    read: { server: 100, redis: 10 },
    uncachedPage: {},
    rebuiltFollow: {},
    post: { server: 200, worker: 100, postgres: 100 },
    tail: { server: 50, postgres: 10 },
    follower: { worker: 1 },
    delivery: { redis: 2 },
  },
  orderedPostsPerSecond: 20_000,
  redisBytes: { inbox: 100, packedId: 5, note: 10 },
  postgresBytes: { account: 100, follow: 100, post: 1, loggedPost: 100 },
};
const BASE = { users: 1e6, follows: 99, largestAccount: 5_000, activeShare: 0.5, peakFactor: 2 };

function planFor(postsPerSecond: number, readsPerSecond: number) {
  const scenario = parseScenario({ ...BASE, postsPerDay: postsPerSecond * 86_400, readsPerSecond });
  return plan(scenario, resolveSettings({}, {}), COSTS);
}

it("adds up the work, and the tailing of each process that it adds", () => {
  const { servers, workers, cores, redisBytes, fitsOnePostgres } = planFor(1_000, 10_000);
  // 2 cores of reads and 0.3 of posts, on servers that have 0.5 each left after tailing.
  expect([servers, workers, fitsOnePostgres]).toEqual([5, 1, true]);
  expect(cores.server).toBeCloseTo(2.8);
  expect(cores.worker).toBeCloseTo(0.4);
  expect(cores.redis).toBeCloseTo(0.4);
  expect(cores.postgres).toBeCloseTo(0.2 + 4 * 0.02);
  expect(redisBytes).toBe(500_000 * (100 + 800 * 5 + 64 * 10 + 99 * 3));
});

it.each([
  [4_000, 0, ["tailing"]],
  [7_000, 0, ["ordering", "tailing"]],
  [2_000, 3e6, ["cores"]],
])("names what %d posts and %d reads a second are past", (posts, reads, past) => {
  const { limits, fitsOnePostgres } = planFor(posts, reads);
  expect(limits.filter(({ needed, available }) => needed > available).map(({ name }) => name)).toEqual(past);
  expect(fitsOnePostgres).toBe(false);
});

it("recovers a power law from its largest account and its mean", () => {
  const followers = Array.from({ length: 100_000 }, (_, rank) => 50_000 * (rank + 1) ** -0.8);
  const total = (counts: number[]) => counts.reduce((sum, count) => sum + count);
  const above = followers.filter((count) => count > 1_000);
  const scenario = { users: 100_000, follows: total(followers) / 100_000, largestAccount: 50_000 };
  const pulled = pulledAbove(1_000, parseScenario({ ...scenario, postsPerDay: 0, readsPerSecond: 0 }));
  expect(Math.abs(pulled.accounts - above.length)).toBeLessThanOrEqual(1);
  expect(pulled.shareOfFollows).toBeCloseTo(total(above) / total(followers), 2);
});

it.each([
  [{ follows: 2e6 }, /^follows must be/],
  [{ users: 90 }, /^follows is how many accounts each/],
  [{ largestAccount: 2e6 }, /^largestAccount must be/],
  [{ users: Number.NaN }, /^users must be a number/],
])("refuses %j", (change, message) => {
  expect(() => parseScenario({ ...BASE, postsPerDay: 1, readsPerSecond: 1, ...change })).toThrow(message);
});

it("prints what the sizing page says it does", async () => {
  const page = readFileSync(new URL("../../docs/sizing.md", import.meta.url), "utf8");
  const examples = [...page.matchAll(/^\$ fanline (plan .*)\n([^`]*)```/gm)];
  expect(examples).toHaveLength(2);
  for (const [, command, output] of examples) expect((await fanline(command.split(" "))).stdout).toBe(output);
}, 90_000);
