import { afterAll, beforeAll, expect, it } from "vitest";
import { GROUPS, groupOf } from "../../src/backends/redis/keys.js";
import { build, id, idsOf, look, pushTo, range, settledPush, stateOf } from "../support/inboxes.js";
import { cacheAt, expectAllRefused, expectDistrusted, inboxesAt, nextEpoch } from "../support/redis-cache.js";
import { describeWith } from "../support/servers/available.js";
import { waitUntil } from "../support/servers/process.js";
import { redisServer } from "../support/servers/redis.js";
import { type RedisCluster, startRedisCluster } from "../support/servers/redis-cluster.js";

const slotOf = (reader: number) => GROUPS[groupOf(reader)]?.slot as number;
/** Readers that share a slot with this one. */
const alongWith = (reader: number, count: number) =>
  range(0, count).map((index) => reader + index * GROUPS.length);

// One cluster serves all of these in turn, as starting one is slow. Readers 0, 20 and 40 begin on shards 0, 1 and 2.
describeWith([redisServer], "Redis Cluster", () => {
  let cluster: RedisCluster;
  beforeAll(async () => {
    cluster = await startRedisCluster({ password: "secret" });
  });
  afterAll(() => cluster.stop());

  it("spreads readers evenly, pushes in one call a slot, and is the same from every node", async () => {
    const { epoch, inboxes } = await inboxesAt(cluster.url);
    await build(inboxes, range(0, 600), stateOf([]));
    await pushTo(inboxes, range(0, 600), [id(1)]);
    for (const node of cluster.nodes) await node.call("CONFIG", "RESETSTAT");
    expect(await pushTo(inboxes, range(0, 2_000), [id(2)])).toBe(600);
    for (const node of cluster.nodes) {
      expect(await node.call("DBSIZE")).toBe(200 + 20);
      expect(await node.info("cmdstat_evalsha")).toMatch(/^calls=20,.*rejected_calls=0/);
    }
    for (const node of cluster.nodes) expect(await cacheAt(node.url).holds(epoch)).toBe(true);
  });

  it("loses nothing while a slot moves, serves the other slots, and settles again once it has", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    const [absent, ...kept] = alongWith(1, 12);
    await build(inboxes, [...kept, 20], stateOf([id(0)]));
    const migration = await cluster.beginMigration(slotOf(1), cluster.node(1));
    for (const keys of [0, 10, 99]) {
      if (keys > 0) await migration.moveKeys(keys);
      await expect(settledPush(inboxes, epoch, [absent, ...kept], [id(1)])).rejects.toThrow("being moved");
      expect(await idsOf(inboxes, [20])).toEqual([[id(0)]]);
      // It either cannot tell, or says yes. A no would begin an epoch.
      expect(await cache.holds(epoch).catch(() => true)).toBe(true);
    }
    await migration.finish();
    for (const node of cluster.nodes) await node.call("SCRIPT", "FLUSH");
    await settledPush(inboxes, epoch, [absent, ...kept], [id(1)]);
    expect(await idsOf(inboxes, [absent, ...kept])).toEqual([undefined, ...kept.map(() => [id(0), id(1)])]);
  });

  it("stays warm when a shard is added", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    await build(inboxes, [2, 20], stateOf([id(1)]));
    await cluster.reshard([slotOf(2)], await cluster.addShard());
    await cluster.agreed();
    await settledPush(inboxes, epoch, [2, 20], [id(2)]);
    expect(await idsOf(inboxes, [2, 20])).toEqual([
      [id(1), id(2)],
      [id(1), id(2)],
    ]);
    expect(await cache.holds(epoch)).toBe(true);
  });

  it("is unavailable while the cluster is down", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    await cluster.node(2).call("CLUSTER", "DELSLOTS", slotOf(40));
    await expectAllRefused(inboxes, 40);
    await cluster.node(2).call("CLUSTER", "ADDSLOTS", slotOf(40));
    await cluster.agreed();
    expect(await look(inboxes, 40)).toBeUndefined();
    expect(await cache.holds(epoch)).toBe(true);
  });

  it("goes on with the other shards when the URL's node dies, and needs a new epoch for a replica that was behind", async () => {
    const replica = await cluster.addReplica(cluster.node(0));
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    await build(inboxes, [0, 20], stateOf([id(1)]));
    await waitUntil("replication", () => cluster.node(0).call("WAIT", 1, 100));
    // Cut off from its primary, the replica misses this push.
    await replica.call("CONFIG", "SET", "masterauth", "wrong");
    await cluster.node(0).call("CLIENT", "KILL", "TYPE", "replica");
    await settledPush(inboxes, epoch, [0], [id(2)]);
    await cluster.node(0).kill();
    await expectAllRefused(inboxes, 0);
    expect(await idsOf(inboxes, [20])).toEqual([[id(1)]]);

    await cluster.failOver(replica);
    await waitUntil("the new primary to be found", () =>
      inboxes.read(0, 32).catch((error) => error.message.includes(`:${replica.port} `)),
    );
    await expectDistrusted(inboxes, 0);
    const next = cache.inboxes(await nextEpoch(cache, epoch));
    await build(next, [0], stateOf([id(2)]));
    expect(await idsOf(next, [0])).toEqual([[id(2)]]);
  });
});
