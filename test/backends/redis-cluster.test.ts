import { afterAll, beforeAll, expect, it } from "vitest";
import { GROUPS, groupOf, keyNamer } from "../../src/backends/redis/keys.js";
import { build, id, idsOf, look, pushTo, range, stateOf } from "../support/inboxes.js";
import { cacheAt, expectAllRefused, inboxesAt, nextEpoch, UNAVAILABLE } from "../support/redis-cache.js";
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

  it("spreads readers evenly, pushes in one call a slot, and has one identity from every node", async () => {
    const { epoch, inboxes } = await inboxesAt(cluster.url);
    await build(inboxes, range(0, 600), stateOf([]));
    await pushTo(inboxes, range(0, 600), [id(1)]);
    for (const node of cluster.nodes) await node.call("CONFIG", "RESETSTAT");
    expect(await pushTo(inboxes, range(0, 2_000), [id(2)])).toBe(600);
    for (const node of cluster.nodes) {
      expect(await node.call("DBSIZE")).toBe(200);
      expect(await node.info("cmdstat_evalsha")).toMatch(/^calls=20,.*rejected_calls=0/);
      expect(await cacheAt(node.url).identity()).toBe(epoch.cacheIdentity);
    }
  });

  it("serves every call at each stage of a slot's migration, with scripts flushed between", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    const [rebuilt, dropped, damaged, absent, ...kept] = alongWith(1, 12) as [number, number, number, number];
    const all = [rebuilt, dropped, damaged, absent, ...kept];
    await build(inboxes, [rebuilt, dropped, ...kept], stateOf([]));
    const source = await cluster.ownerOf(slotOf(1));
    await source.call("SET", keyNamer(epoch.database)(damaged), "text");

    const migration = await cluster.beginMigration(slotOf(1), cluster.node(1));
    const stages = [
      async () => {},
      () => migration.moveKeys(10),
      () => migration.moveKeys(99),
      migration.finish,
    ];
    let pushed = 0;
    for (const stage of stages) {
      await stage();
      for (const node of cluster.nodes) await node.call("SCRIPT", "FLUSH");
      await build(inboxes, [rebuilt, damaged], stateOf([]));
      await inboxes.drop([dropped, absent], 9);
      const ids = range(pushed, pushed + 150).map(id);
      pushed += 150;
      expect(await pushTo(inboxes, all, ids)).toBe(kept.length + 2);
      const history = range(0, pushed).map(id);
      expect(await idsOf(inboxes, all)).toEqual([ids, undefined, ids, undefined, ...kept.map(() => history)]);
    }
    expect(await cache.identity()).toBe(epoch.cacheIdentity);
  });

  it("refuses a new shard until an epoch includes it", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    await build(inboxes, [2, 20], stateOf([id(1)]));
    await cluster.reshard([slotOf(2)], await cluster.addShard());
    await expectAllRefused(inboxes, 2);
    await expect(pushTo(inboxes, [2, 20], [id(2)])).rejects.toMatchObject(UNAVAILABLE);
    await cluster.agreed();
    const next = cache.inboxes(await nextEpoch(cache, epoch));
    await build(next, [2], stateOf([id(3)]));
    expect(await idsOf(next, [2, 20])).toEqual([[id(3)], undefined]);
  });

  it("is unavailable while the cluster is down", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    await cluster.node(2).call("CLUSTER", "DELSLOTS", slotOf(40));
    await expectAllRefused(inboxes, 40);
    await cluster.node(2).call("CLUSTER", "ADDSLOTS", slotOf(40));
    await cluster.agreed();
    expect(await look(inboxes, 40)).toBeUndefined();
    expect(await cache.identity()).toBe(epoch.cacheIdentity);
  });

  it("goes on with the other shards when the URL's node dies, and needs a new epoch for its replica", async () => {
    const replica = await cluster.addReplica(cluster.node(0));
    const { cache, epoch, inboxes } = await inboxesAt(cluster.url);
    await build(inboxes, [0, 20], stateOf([id(1)]));
    await cluster.node(0).kill();
    await expectAllRefused(inboxes, 0);
    expect(await idsOf(inboxes, [20])).toEqual([[id(1)]]);

    await cluster.failOver(replica);
    await waitUntil("the new primary to be found", () =>
      inboxes.read(0, 32).catch((error) => error.message.includes(`:${replica.port} `)),
    );
    await expectAllRefused(inboxes, 0);
    const next = cache.inboxes(await nextEpoch(cache, epoch));
    await build(next, [0], stateOf([id(2)]));
    expect(await idsOf(next, [0])).toEqual([[id(2)]]);
  });
});
