import { ok } from "node:assert";
import { waitUntil } from "../support/servers/process.js";
import type { TcpProxy } from "../support/servers/proxy.js";
import { type RedisServer, startReplica } from "../support/servers/redis.js";
import type { RedisCluster } from "../support/servers/redis-cluster.js";
import type { Deployment } from "./deployment.js";
import type { Traffic } from "./traffic.js";
import type { Fault } from "./trial.js";

/** A single server, and the names by which servers and workers reach it, which a failover points elsewhere. */
export interface NamedRedis {
  primary: RedisServer;
  forServers: TcpProxy;
  forWorkers: TcpProxy;
}

/** Leaves the traffic stopped, with every inbox built and nothing waiting. */
async function warm(deployment: Deployment, traffic: Traffic): Promise<void> {
  await traffic.stop();
  await deployment.drained();
  await traffic.each((community) => community.auditFirstPages(0, 20));
}

/** Ten posts from everyone are settled, so only the inboxes' present state has them. */
async function postTen(deployment: Deployment, traffic: Traffic): Promise<void> {
  await traffic.each((community) => community.everyonePosts(10));
  await deployment.drained();
}

const auditAll = (traffic: Traffic) => traffic.each((community) => community.auditEverything());

/** The old primary lives on, and believes that it still is one. Nothing closes the workers' connections to it. */
async function switchOver(redis: NamedRedis, promoted: RedisServer, meanwhile: () => Promise<void>) {
  const old = redis.primary;
  redis.primary = promoted;
  redis.forWorkers.restore(promoted.port);
  redis.forServers.restore(promoted.port);
  redis.forServers.cut();
  try {
    await meanwhile();
    const abandoned = async () => (await old.info("connected_clients")) === "1";
    await waitUntil("the workers to leave the old primary", abandoned, 30_000);
  } finally {
    await old.kill();
  }
}

export const singleRedisFaults = (redis: () => NamedRedis): Fault[] => [
  {
    name: "Redis is flushed",
    async inflict(_, traffic) {
      for (const command of [["FLUSHALL"], ["SCRIPT", "FLUSH"], ["FLUSHALL"]] as [string, ...string[]][]) {
        await redis().primary.call(...command);
        await traffic.rounds(4);
      }
    },
  },
  {
    name: "Redis evicts under maxmemory, and then refuses writes",
    async inflict(_, traffic) {
      const { primary } = redis();
      const limit = (bytes: number, policy: string) =>
        primary.call("CONFIG", "SET", "maxmemory", bytes, "maxmemory-policy", policy);
      await waitUntil("evictions", async () => {
        await limit(Number(await primary.info("used_memory")) - 10_000, "allkeys-random");
        return Number(await primary.info("evicted_keys")) > 50;
      });
      await traffic.rounds();
      await limit(0, "noeviction");
      await traffic.rounds(4);
      await limit(1, "noeviction");
      await traffic.rounds();
      await limit(0, "noeviction");
    },
  },
  {
    name: "Redis hangs",
    async inflict(deployment, traffic) {
      redis().primary.pause();
      await Promise.all([deployment.reports("cache"), traffic.rounds()]);
      redis().primary.resume();
    },
  },
  {
    name: "Redis dies",
    async inflict(deployment, traffic) {
      await redis().primary.kill();
      await Promise.all([deployment.reports("cache"), traffic.rounds()]);
      await redis().primary.start();
    },
  },
  {
    name: "Redis restarts from an old snapshot",
    async inflict(deployment, traffic) {
      const { primary } = redis();
      await warm(deployment, traffic);
      await primary.snapshot();
      await postTen(deployment, traffic);
      await primary.restartFromSnapshot();
      ok((await primary.call<number>("DBSIZE")) > 0, "The stale inboxes are back");
      await auditAll(traffic);
      traffic.start();
    },
  },
  {
    name: "Redis fails over to a replica that lags, with busy workers still on the old primary",
    async inflict(deployment, traffic) {
      const replica = await startReplica(redis().primary);
      await warm(deployment, traffic);
      await replica.promote();
      await postTen(deployment, traffic);
      await switchOver(redis(), replica, async () => {
        await auditAll(traffic);
        traffic.start();
        await traffic.rounds();
      });
    },
  },
  {
    name: "Redis fails over, with idle workers still on the old primary",
    async inflict(deployment, traffic) {
      const replica = await startReplica(redis().primary);
      await warm(deployment, traffic);
      await replica.promote();
      // Nothing is lost until they next push, and that gives them away.
      await switchOver(redis(), replica, async () => {
        await auditAll(traffic);
        await postTen(deployment, traffic);
        await auditAll(traffic);
      });
      traffic.start();
    },
  },
];

export const clusterFaults = (cluster: () => RedisCluster): Fault[] => [
  {
    name: "a Cluster reshards, and loses its scripts midway",
    async inflict(_, traffic) {
      const [source, target] = [cluster().node(0), cluster().node(1)];
      const slots = (await cluster().slotsInUse(source)).slice(0, 8);
      ok(slots.length > 0, "The shard holds inboxes");
      const migrations = [];
      for (const slot of slots) migrations.push(await cluster().beginMigration(slot, target));
      await traffic.rounds(4);
      for (const migration of migrations) await migration.moveKeys(1);
      for (const node of [source, target]) await node.call("SCRIPT", "FLUSH");
      await traffic.rounds();
      for (const migration of migrations) await migration.finish();
    },
  },
  {
    name: "a Cluster's shard dies, and its replica takes over",
    async inflict(deployment, traffic) {
      const replica = await cluster().addReplica(cluster().node(2));
      await traffic.rounds(4);
      await cluster().node(2).kill();
      await Promise.all([deployment.reports("cache"), traffic.rounds()]);
      await cluster().failOver(replica);
    },
  },
];
