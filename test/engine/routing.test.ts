import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Governor } from "../../src/engine/delivery/routing/governor.js";
import { decide, type Policy, type SourceLoad } from "../../src/engine/delivery/routing/policy.js";
import { feedsOf } from "../support/calls.js";
import { describeOn, REDIS, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { type Node, startWorld } from "../support/world.js";

describe("the policy", () => {
  const policy: Policy = {
    strategy: "hybrid",
    threshold: 1_000,
    effectiveThreshold: 1_000,
    prolificRate: 60,
    breakEvenRate: Infinity,
  };
  const quiet: SourceLoad = { followers: 100, postsPerMinute: 1, pin: undefined, pulled: false };

  it.each<[Partial<SourceLoad>, Partial<Policy>, string]>([
    [{ followers: 1_000 }, {}, "push ordinary"],
    [{ followers: 1_001 }, {}, "pull celebrity"],
    [{ followers: 901, pulled: true }, {}, "pull celebrity"],
    [{ followers: 900, pulled: true }, {}, "push ordinary"],
    [{ postsPerMinute: 60 }, {}, "push ordinary"],
    [{ postsPerMinute: 61 }, {}, "pull prolific"],
    [{ postsPerMinute: 61, followers: 10 }, {}, "push ordinary"],
    [{ postsPerMinute: 31, pulled: true }, {}, "pull prolific"],
    [{ postsPerMinute: 30, pulled: true }, {}, "push ordinary"],
    [{}, { effectiveThreshold: 99 }, "pull backlog"],
    [{ postsPerMinute: 3 }, { breakEvenRate: 2 }, "pull cost"],
    [{ postsPerMinute: 3, followers: 0 }, { breakEvenRate: 2 }, "push ordinary"],
    [{ followers: 5_000 }, { strategy: "push" }, "push strategy"],
    [{}, { strategy: "pull" }, "pull strategy"],
    [{ pin: "push", followers: 5_000 }, { strategy: "pull" }, "push pinned"],
    [{ pin: "pull" }, {}, "pull pinned"],
  ])("given %o under %o, says %s", (source, changes, expected) => {
    const { route, reason } = decide({ ...policy, ...changes }, { ...quiet, ...source });
    expect(`${route} ${reason}`).toBe(expected);
  });
});

describe("the governor", () => {
  const [THRESHOLD, OBJECTIVE_MS, TICK_MS] = [10_000, 1_000, 50];

  /** Each change of the effective threshold, where the lag depends on the time and on that threshold. */
  function moves(forMs: number, lagMs: (nowMs: number, effective: number) => number) {
    const governor = new Governor(OBJECTIVE_MS);
    const seen: { atMs: number; from: number; to: number }[] = [];
    for (let atMs = 0; atMs < forMs; atMs += TICK_MS) {
      const from = governor.apply(THRESHOLD);
      governor.observe(lagMs(atMs, from), THRESHOLD, atMs);
      const to = governor.apply(THRESHOLD);
      if (to !== from) seen.push({ atMs, from, to });
    }
    return seen;
  }

  it("leaves the threshold alone while the lag is within its objective", () => {
    expect(moves(60_000, () => OBJECTIVE_MS)).toEqual([]);
  });

  it("lowers it within seconds under lag, and raises it all the way once the lag has stayed away", () => {
    const seen = moves(60_000, (nowMs) => (nowMs < 10_000 ? 5_000 : 0));
    expect(seen.find(({ to }) => to === 0)?.atMs).toBeLessThanOrEqual(2_000);
    expect(seen.find(({ from, to }) => to > from)?.atMs).toBeGreaterThanOrEqual(15_000 - TICK_MS);
    expect(seen.at(-1)?.to).toBe(THRESHOLD);
    expect(seen.at(-1)?.atMs).toBeLessThan(25_000);
  });

  it("does not raise it while the lag hovers just under the objective", () => {
    const seen = moves(60_000, (nowMs) => (nowMs === 0 ? 1_001 : 900));
    expect(seen.map(({ to }) => to)).toEqual([2_500]);
  });

  it("tries ever more seldom under a lasting overload", () => {
    const seen = moves(600_000, (_, effective) => (effective > 1_000 ? 5_000 : 0));
    const tries = seen.filter(({ from, to }) => to > from).map(({ atMs }) => atMs);
    const gapsMs = tries.slice(1).map((atMs, at) => atMs - (tries[at] as number));
    expect(gapsMs).toEqual(gapsMs.toSorted((a, b) => a - b));
    expect(gapsMs.at(-1)).toBeGreaterThanOrEqual(120_000);
    expect(tries.length).toBeLessThan(10);
  });
});

const fans = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => `fan ${from + at}`);

/** Posts, and gives the route and the reason that this process counted. */
async function routeOfPost(node: Node, writer = node): Promise<string[]> {
  await node.settled();
  const before: Record<string, number> = (await node.engine.stats()).routed;
  await writer.post("bob", "hello");
  await node.settled();
  const { routed } = await node.engine.stats();
  return Object.entries(routed).flatMap(([route, count]) => (count === before[route] ? [] : route));
}

/** Gives the function that moves the governor's clock on. */
function skippableClock(): (ms: number) => void {
  const realNow = performance.now.bind(performance);
  let skippedMs = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => realNow() + skippedMs);
  onTestFinished(() => clock.mockRestore());
  return (ms) => {
    skippedMs += ms;
  };
}

describeOn([SQLITE, REDIS], (deployment) => {
  it("pulls an author past the threshold, and pushes it again only well below", async () => {
    const { node } = await startWorld(deployment, { threshold: 10 });
    for (const fan of fans(0, 10)) await node.follow(fan, "bob");
    await node.warm("fan 0");
    expect(await routeOfPost(node)).toEqual(["push:ordinary"]);
    await node.follow("fan 10", "bob");
    expect(await routeOfPost(node)).toEqual(["pull:celebrity"]);
    await node.unfollow("fan 10", "bob");
    expect(await routeOfPost(node)).toEqual(["pull:celebrity"]);
    await node.unfollow("fan 9", "bob");
    expect(await routeOfPost(node)).toEqual(["push:ordinary"]);
    expect(await node.readAll("fan 0")).toHaveLength(4);
  });

  it("pulls a prolific author until it has calmed down", async () => {
    const { world, node } = await startWorld(deployment, { threshold: 10, prolificRate: 5 });
    for (const fan of fans(0, 3)) await node.follow(fan, "bob");
    await node.warm("fan 0");
    await node.posts("bob", 10);
    expect(await routeOfPost(node)).toEqual(["pull:prolific"]);
    world.nowMs += 600_000;
    expect(await routeOfPost(node)).toEqual(["push:ordinary"]);
    expect(await node.readAll("fan 0")).toHaveLength(12);
  });

  it("lowers the threshold when fan-out is behind", async () => {
    const { world, node } = await startWorld(deployment, { threshold: 4 });
    for (const fan of fans(0, 2)) await node.follow(fan, "bob");
    await node.warm("fan 0");
    const push = node.tap.hold("inboxes.push", "before");
    await node.post("bob", "stuck");
    await push.reached;
    await node.post("bob", "late");
    world.nowMs += 5_000;
    push.release();
    await node.settled();
    expect((await node.engine.stats()).routed).toEqual({ "push:ordinary": 1, "pull:backlog": 1 });
    expect(await node.readAll("fan 0")).toEqual(["late", "stuck"]);
  });

  it("raises a lowered threshold when fan-out is idle, and not for being looked at", async () => {
    const { world, node } = await startWorld(deployment, { threshold: 4 });
    const { router } = node.engine.services.delivery;
    await node.follow("ada", "bob");
    await node.warm("ada");
    const first = node.tap.hold("inboxes.push", "before");
    await node.post("bob", "stuck");
    await first.reached;
    await node.post("bob", "late");
    world.nowMs += 5_000;
    const stuck = node.tap.hold("inboxes.push", "before");
    first.release();
    await stuck.reached;

    const skip = skippableClock();
    skip(6_000);
    await feedsOf(node.engine).status();
    await node.demote();
    expect(router.policy(undefined).effectiveThreshold).toBe(1);

    stuck.release();
    await node.settled();
    skip(6_000);
    await waitUntil("the threshold to rise", () => router.policy(undefined).effectiveThreshold === 4);
  });

  if (deployment.shared)
    it("counts a dead letter as no lag, and raises the threshold beside it", async () => {
      const { world, node } = await startWorld(deployment, { threshold: 4 });
      const { router } = node.engine.services.delivery;
      const light = async () => (await feedsOf(node.engine).status()).lanes.light;
      await node.follow("ada", "bob");
      await node.warm("ada");
      await node.settled();
      node.tap.fail("inboxes.push", "before", { times: 5, error: new TypeError("poisoned") });
      await node.post("bob", "poison");
      const letter = await waitUntil(
        "a dead letter",
        async () => (await node.store.backlog.deadLetters(0, 1))[0],
      );
      world.nowMs += 60_000;
      router.sawLag(undefined, 60_000);
      expect(router.policy(undefined).effectiveThreshold).toBe(1);

      skippableClock()(6_000);
      await waitUntil("the threshold to rise", () => router.policy(undefined).effectiveThreshold === 4);
      expect(await light()).toEqual({ depth: 1, lagSeconds: 0 });

      const replay = node.tap.hold("backlog.settle", "before");
      await node.store.backlog.unpark([letter.id]);
      await waitUntil("the replayed job to lag", async () => (await light()).lagSeconds === 60);
      replay.release();
      await node.settled();
      expect(await node.readAll("ada")).toEqual(["poison"]);
    });

  it("takes pins and the threshold from another process, and keeps them over a restart", async () => {
    const { world, node } = await startWorld(deployment);
    const operator = await world.start({ worker: false });
    await node.follow("ada", "bob");
    await feedsOf(operator.engine).setThreshold(0);
    expect(await routeOfPost(node, operator)).toEqual(["pull:celebrity"]);
    await operator.pin("bob", "push");
    expect(await routeOfPost(node, operator)).toEqual(["push:pinned"]);
    const next = await node.restart();
    expect(await routeOfPost(next)).toEqual(["push:pinned"]);
    await operator.pin("bob", null);
    expect(await routeOfPost(next)).toEqual(["pull:celebrity"]);
    await feedsOf(operator.engine).resetThreshold();
    expect(await routeOfPost(next)).toEqual(["push:ordinary"]);
  });

  it("pushes a demoted author's last posts in the background, and leaves the rest pulled", async () => {
    const { node } = await startWorld(deployment, { threshold: 0 });
    await node.follow("ada", "bob");
    await node.warm("ada");
    const ids = await node.posts("bob", 25);
    await node.settled();
    const vias = () =>
      Promise.all(ids.map(async (id) => (await feedsOf(node.engine).explain("ada", id)).via));
    expect(await vias()).toEqual(Array(25).fill("author_index"));
    await feedsOf(node.engine).setThreshold(10);
    await waitUntil("the demotion", async () => (await node.engine.stats()).demotions > 0);
    await node.settled();
    expect(await vias()).toEqual([...Array(5).fill("author_index"), ...Array(20).fill("inbox")]);
    expect(await node.readAll("ada", { limit: 7 })).toHaveLength(25);
    expect(await node.engine.stats()).toMatchObject({ demotions: 1, inboxWrites: 1, rebuilds: 1 });
  });
});
