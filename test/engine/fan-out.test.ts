// What fan-out costs, from the engine's counters and its calls to the ports.

import { expect, it } from "vitest";
import type { Delivery } from "../../src/engine/delivery/delivery.js";
import { feedsOf } from "../support/calls.js";
import { describeOn, REDIS, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { heldAt } from "../support/tap.js";
import { type Node, startWorld } from "../support/world.js";

async function addFans(node: Node, followee: string, count: number): Promise<string[]> {
  const fans = Array.from({ length: count }, (_, at) => `fan ${at}`);
  await node.import(fans.map((follower) => ({ kind: "follow", follower, followee })));
  return fans;
}

const readersIn = ([deliveries]: unknown[]): number =>
  (deliveries as Delivery[]).reduce((sum, { readers }) => sum + readers.length, 0);

describeOn([SQLITE, REDIS], (deployment) => {
  it("puts an ordinary author's posts into capped inboxes", async () => {
    const { node } = await startWorld(deployment, { inboxSize: 3 });
    await node.warm(...(await addFans(node, "bob", 4)));
    const ids: bigint[] = [];
    for (let at = 0; at < 5; at++) {
      ids.push(BigInt((await node.post("bob", `${at}`)).id));
      await node.settled();
    }
    expect(await node.engine.stats()).toMatchObject({ postsPushed: 5, postsPulled: 0, inboxWrites: 20 });
    const [fan] = await node.store.accounts.byName(["fan 0"]);
    const inbox = (await node.tap.inboxes?.read(fan?.key as number, Infinity))?.inbox;
    expect(Array.from(inbox?.ids.subarray(0, inbox.size) ?? [])).toEqual(ids.slice(2));
  });

  it.each([
    { strategy: "hybrid", threshold: 4, inboxWrites: 4 },
    { strategy: "hybrid", threshold: 3, inboxWrites: 0 },
    { strategy: "push", threshold: 3, inboxWrites: 4 },
    { strategy: "pull", threshold: 4, inboxWrites: 0 },
  ] as const)(
    "writes $inboxWrites of 4 inboxes under $strategy with threshold $threshold",
    async ({ inboxWrites, ...options }) => {
      const { node } = await startWorld(deployment, options);
      await node.warm(...(await addFans(node, "bob", 4)));
      await node.post("bob", "hello");
      await node.settled();
      expect(await node.readAll("fan 0")).toEqual(["hello"]);
      const pushed = inboxWrites > 0 ? 1 : 0;
      expect(await node.engine.stats()).toMatchObject({
        inboxWrites,
        postsPushed: pushed,
        postsPulled: 1 - pushed,
        followerScans: pushed,
        rebuilds: 4,
        storeFallbacks: 0,
      });
    },
  );

  it("writes nothing for readers who are not reading", async () => {
    const { node } = await startWorld(deployment);
    await addFans(node, "bob", 50);
    await node.warm("fan 7");
    await node.post("bob", "hello");
    await node.settled();
    expect((await node.engine.stats()).inboxWrites).toBe(1);
  });

  it("writes a waiting burst to each follower once, and scans a busy author's followers once", async () => {
    const { node } = await startWorld(deployment);
    await node.warm(...(await addFans(node, "bob", 10)));
    const push = node.tap.hold("inboxes.push", "before");
    await node.post("bob", "first");
    await push.reached;
    for (let at = 0; at < 30; at++) await node.post("bob", `burst ${at}`);
    await node.engine.stats();
    push.release();
    await node.settled();
    expect(await node.engine.stats()).toMatchObject({ postsPushed: 31, inboxWrites: 20, followerScans: 1 });
    expect(await node.readAll("fan 9")).toHaveLength(31);
  });

  it("walks a large audience in bounded batches, holding up neither the post nor a small fan-out", async () => {
    const { node } = await startWorld(deployment);
    const last = (await addFans(node, "big", 9_000)).at(-1) as string;
    await node.follow("ada", "small");
    await node.warm("ada", last);
    const heavy = node.tap.hold("inboxes.push", "before", {
      only: (args) => readersIn(args) > 100,
      times: Infinity,
    });
    await node.post("big", "to many");
    await heavy.reached;
    expect(await node.readAll(last)).toEqual(["to many"]);

    await node.post("small", "to one");
    await waitUntil("the small fan-out", async () => (await node.engine.stats()).unsettled === 1);
    expect(await node.engine.stats()).toMatchObject({ postsPushed: 1, inboxWrites: 1 });

    heavy.release();
    await node.settled();
    const sizes = node.tap.argsOf("inboxes.push").map(readersIn);
    expect(sizes.reduce((sum, size) => sum + size)).toBe(9_001 + 2);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(3_000);
    expect(await node.readAll(last)).toEqual(["to many"]);
  });

  it("makes no query for a warm read but the look at the log", async () => {
    const { node } = await startWorld(deployment, { threshold: 1 });
    await node.follow("ada", "bob", "star");
    await node.follow("fan", "star");
    await node.warm("ada");
    await node.posts("bob", 15);
    await node.posts("star", 15);
    await node.warm("ada");
    // The demoter looks accounts up each second, and is kept waiting meanwhile.
    const demoter = node.tap.hold("accounts.byKey", "before");
    await demoter.reached;
    node.tap.calls = [];
    await Promise.all(Array.from({ length: 50 }, () => node.read("ada")));
    // The rest are the workers' timers, as are the notifications' own reading of the log and the look for reposts to uncount.
    const asked = node.tap.calls
      .map(({ point }) => point)
      .filter(
        (point) =>
          /^(log|accounts|posts|store)\./.test(point) && !["log.since", "posts.stranding"].includes(point),
      );
    demoter.release();
    expect(new Set(asked)).toEqual(new Set(["log.after"]));
    expect(asked.length).toBeLessThan(40);
  });

  it("hydrates a page in one batch, which concurrent readers share", async () => {
    const { node: writer } = await startWorld(deployment);
    const fans = await addFans(writer, "bob", 5);
    await writer.posts("bob", 50);
    await writer.settled();
    const node = await writer.restart();
    await Promise.all(fans.map((fan) => node.read(fan)));
    expect(node.tap.argsOf("posts.byId").map(([ids]) => (ids as bigint[]).length)).toEqual([21]);
    expect(node.tap.argsOf("accounts.byName")).toEqual([[fans]]);
  });

  it("loads no post that it has committed itself, and shows another's later edit of one", async () => {
    const { world, node } = await startWorld(deployment);
    const other = await world.start({ worker: false });
    await node.follow("ada", "bob");
    await node.post("bob", "first");
    await node.readAll("ada");
    const { postLoads } = await node.engine.stats();
    const { id } = await node.post("bob", "second");
    await node.write({ op: "editPost", post: id, text: "edited" });
    expect(await node.readAll("ada")).toEqual(["edited", "first"]);
    expect(await node.engine.stats()).toMatchObject({ postLoads });

    const looks = node.tap.hold("log.after", "before", { times: Infinity });
    const third = await node.post("bob", "third");
    await other.write({ op: "editPost", post: third.id, text: "overtaken" });
    looks.release();
    expect(await node.readAll("ada")).toEqual(["overtaken", "edited", "first"]);
  });

  it("finds an account that was made while its name was being looked up for an earlier read", async () => {
    const { node } = await startWorld(deployment);
    await node.post("bob", "hello");
    const earlier = await heldAt(node, "accounts.byName", "after", () =>
      feedsOf(node.engine).timeline("ada"),
    );
    await node.follow("ada", "bob");
    expect(await node.readAll("ada")).toEqual(["hello"]);
    expect((await earlier()).items).toEqual([]);
  });

  it("rebuilds an inbox with celebrities' posts in it, a few readers at a time", async () => {
    const { node } = await startWorld(deployment, { threshold: 1 });
    const fans = await addFans(node, "star", 30);
    await node.posts("star", 3);
    await node.settled();
    const store = node.tap.hold("accounts.sources", "before", { times: Infinity });
    const reading = node.warm(...fans);
    await store.reached;
    await node.tap.quiet();
    expect(node.tap.argsOf("accounts.sources").length).toBeLessThanOrEqual(8);
    store.release();
    await reading;
    node.tap.calls = [];
    expect(await node.readAll("fan 0")).toHaveLength(3);
    expect(node.tap.argsOf("posts.newest")).toEqual([]);
  });
});
