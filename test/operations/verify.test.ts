import { expect, it } from "vitest";
import { deliveryIn } from "../../src/engine/delivery/inboxes/state.js";
import { APPLICATION } from "../../src/model/principal.js";
import { feedsOf, writeOne } from "../support/calls.js";
import { describeOn, REDIS, SQLITE, servers } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

async function community(deployment, options = {}) {
  const { world, node } = await startWorld(deployment, { threshold: 2, ...options });
  for (const reader of ["alice", "carol", "dan"]) await node.follow(reader, "star");
  await node.follow("alice", "bob");
  await node.warm("alice", "carol");
  const [pushed, pulled] = [await node.post("bob", "pushed"), await node.post("star", "pulled")];
  await node.settled();
  const [{ key }] = await node.store.accounts.byName(["alice"]);
  const verify = (given?: object) => feedsOf(node.engine).verify(given);
  /** Writes over alice's real cached state. */
  async function corrupt(change: (state) => object) {
    const state = await node.tap.inboxes.read(key, Infinity);
    const { builtAt, sources, inbox } = { ...state, ...change(state) };
    await (await node.tap.inboxes.open(key)).fill({ builtAt, sources, inbox });
  }
  return { world, node, key, pushed, pulled, verify, corrupt };
}

const inboxOf = (...ids: bigint[]) => ({
  inbox: { ids: BigInt64Array.from(ids), size: ids.length, floor: 0n },
});

describeOn([SQLITE, REDIS], (deployment) => {
  it("goes through all accounts, some or a sample, and builds no inbox", async () => {
    const { node, verify } = await community(deployment);
    const { rebuilds } = await node.engine.stats();
    expect(await verify()).toEqual({ accounts: 5, compared: 2, mismatches: [], next: null });
    const first = await verify({ limit: 3 });
    const second = await verify({ limit: 3, cursor: first.next });
    expect([first.accounts, second.accounts, first.compared + second.compared, second.next]).toEqual([
      3,
      2,
      2,
      null,
    ]);
    expect(await verify({ accounts: ["alice", "dan", "nobody"] })).toMatchObject({
      accounts: 3,
      compared: 1,
    });
    expect(await verify({ sample: 4 })).toMatchObject({ accounts: 4, next: null });
    expect((await node.engine.stats()).rebuilds).toBe(rebuilds);
    await expect(verify({ sample: 1, accounts: ["alice"] })).rejects.toThrow("Give only one of");
  });

  it("keeps no inbox alive", async () => {
    const { world, node, verify } = await community(deployment, { inboxTtl: "1h" });
    if (deployment.shared) {
      const redis = await servers.redis();
      const { database } = deliveryIn(node.engine.services.log.view).epoch;
      const [key] = await redis.call<string[]>("KEYS", `fanline:${database}:*[0-9]`);
      await redis.call("EXPIRE", key, 600);
      expect((await verify()).compared).toBe(2);
      expect(await redis.call<number>("TTL", key)).toBeLessThanOrEqual(600);
    } else {
      world.nowMs += 40 * 60_000;
      expect((await verify()).compared).toBe(2);
      world.nowMs += 40 * 60_000;
      expect((await verify()).compared).toBe(0);
    }
  });

  it("finds a post that an inbox has lost, and repairs it only when asked", async () => {
    const { node, pushed, verify, corrupt } = await community(deployment);
    await corrupt(() => inboxOf(7n));
    const found = { account: "alice", relations: false, missing: [pushed.id], unexpected: ["7"] };
    expect((await verify()).mismatches).toEqual([{ ...found, repaired: false }]);
    await expect(node.read("alice")).rejects.toThrow();
    expect((await verify({ repair: true })).mismatches).toEqual([{ ...found, repaired: true }]);
    expect((await node.read("alice")).texts).toEqual(["pulled", "pushed"]);
    expect(await verify()).toMatchObject({ compared: 2, mismatches: [] });
  });

  it("finds cached follows that are not the database's", async () => {
    const { key, verify, corrupt } = await community(deployment);
    await corrupt(() => ({ sources: Uint32Array.of(key) }));
    expect((await verify()).mismatches).toMatchObject([{ account: "alice", relations: true }]);
  });

  it("fails, and does not report a match, when the cache cannot be read", async () => {
    const { node, verify } = await community(deployment);
    node.tap.fail("inboxes.read", "before");
    await expect(verify()).rejects.toMatchObject({ code: "unavailable" });
  });

  it.each([
    ["accounts.sources", "before"],
    ["accounts.sources", "after"],
    ["posts.newest", "before"],
    ["posts.newest", "after"],
  ] as const)("raises no alarm at writes that land %s's %s", async (point, when) => {
    const { node, pushed, verify } = await community(deployment);
    const writes = [
      () => node.post("bob", "new"),
      () => node.post("star", "old", { createdAt: "2020-01-01T00:00:00.000Z" }),
      () => node.write({ op: "deletePost", post: pushed.id }),
      () =>
        node.engine.importRecords(APPLICATION, [
          { kind: "post", author: "bob", externalId: "x", createdAt: "2021-01-01T00:00:00.000Z" },
        ]),
      () => node.follow("alice", "dan"),
      () => node.unfollow("alice", "star"),
      () => writeOne(node.engine, { op: "erase", account: "bob" }),
    ];
    for (const write of writes) {
      await feedsOf(node.engine).timeline("alice");
      const hold = node.tap.hold(point, when);
      const verifying = verify({ accounts: ["alice"] });
      await hold.reached;
      await write();
      await node.settled();
      hold.release();
      expect((await verifying).mismatches).toEqual([]);
    }
  });

  it("raises no alarm under a stream of writes and reads", async () => {
    const { node, verify } = await community(deployment, { inboxSize: 8 });
    const names = ["alice", "bob", "carol", "dan", "star"];
    let writing = true;
    const traffic = (async () => {
      for (let step = 0; step < 240; step++) {
        const [one, other] = [names[step % 5], names[(step * 3 + (step >> 3)) % 5]];
        const link = { op: step % 12 < 6 ? "follow" : "unfollow", follower: one, followee: other };
        await Promise.all([
          writeOne(node.engine, step % 6 ? { op: "post", author: other } : link),
          feedsOf(node.engine).timeline(one),
        ]);
      }
    })().finally(() => {
      writing = false;
    });
    const reports = [];
    while (writing) reports.push(await verify());
    await traffic;
    expect(reports.flatMap(({ mismatches }) => mismatches)).toEqual([]);
    expect(reports.reduce((sum, { compared }) => sum + compared, 0)).toBeGreaterThan(10);
  });
});
