import { expect, it } from "vitest";
import { feedsOf } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

const MINUTE_MS = 60_000;

it("expires an inbox that is not read, however often it is pushed to", async () => {
  const { world, node } = await startWorld(SQLITE, { inboxTtl: "1h" });
  await node.follow("idle", "bob");
  await node.follow("keen", "bob");
  await node.warm("idle", "keen");
  const writes: number[] = [];
  for (let round = 0; round < 3; round++) {
    world.nowMs += 25 * MINUTE_MS;
    await node.post("bob", `${round}`);
    await node.warm("keen");
    writes.push((await node.engine.stats()).inboxWrites);
  }
  expect(writes).toEqual([2, 4, 5]);
  expect(await node.readAll("idle")).toEqual(["2", "1", "0"]);
  expect((await node.engine.stats()).rebuilds).toBe(3);
});

it("builds an inbox, and keeps it alive, for timeline reads alone", async () => {
  const { world, node } = await startWorld(SQLITE, { inboxTtl: "1h" });
  const reads = feedsOf(node.engine);
  await node.follow("ann", "bob");
  const { id } = await node.post("bob", "for followers", { visibility: "followers" });
  const doAllButRead = async () => {
    expect(await node.readAll({ kind: "posts", account: "bob", viewer: "ann" })).toContain("for followers");
    await Promise.all([reads.getPost(id, { viewer: "ann" }), reads.notifications("ann")]);
    const stream = feedsOf(node.engine).live("ann");
    await stream.next();
    await stream.return(undefined);
  };
  await doAllButRead();
  await doAllButRead();
  expect(await node.engine.stats()).toMatchObject({ rebuilds: 0, inboxHits: 0 });
  expect(node.tap.argsOf("accounts.sources")).toHaveLength(1);

  await node.warm("ann");
  for (let round = 0; round < 3; round++) {
    world.nowMs += 25 * MINUTE_MS;
    await doAllButRead();
  }
  await node.post("bob", "nobody is reading");
  await node.settled();
  expect(await node.engine.stats()).toMatchObject({ rebuilds: 1, inboxHits: 0, inboxWrites: 0 });
});

it("keeps inboxes within their budget, evicting the longest idle", async () => {
  // No post is left pulled, since a demotion would add writes of its own.
  const { node } = await startWorld(SQLITE, {
    inboxMemory: "20KB",
    strategy: "push",
    tailLimits: { waitingPerSource: 100 },
  });
  const fans = Array.from({ length: 100 }, (_, at) => `fan ${at}`);
  await node.import(fans.map((follower) => ({ kind: "follow", follower, followee: "bob" })));
  await node.posts("bob", 100);
  for (const fan of fans) await node.warm(fan);
  await node.post("bob", "one more");
  await node.settled();
  const { inboxWrites: kept } = await node.engine.stats();
  // The ids alone take 800 bytes an inbox.
  expect(kept).toBeGreaterThan(5);
  expect(kept * 800).toBeLessThan(20 * 1024);
  await node.read("fan 99");
  expect((await node.engine.stats()).rebuilds).toBe(100);
  await node.read("fan 0");
  expect((await node.engine.stats()).rebuilds).toBe(101);
});

it("bounds the tail while fan-out is stuck, and changes no page", async () => {
  const { node } = await startWorld(SQLITE, { tailLimits: { jobs: 20, waitingPerSource: 4 } });
  await node.follow("ada", "bob");
  await node.warm("ada");
  node.tap.hold("inboxes.push", "before", { times: Infinity });
  await node.posts("bob", 200);
  expect((await node.engine.stats()).unsettled).toBeLessThanOrEqual(20);
  expect(await node.readAll("ada")).toHaveLength(200);
});
