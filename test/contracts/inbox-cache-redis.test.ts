import { afterAll, beforeAll } from "vitest";
import { openRedisCache } from "../../src/backends/redis/cache.js";
import { SILENT } from "../../src/ports/logger.js";
import { describeWith } from "../support/servers/available.js";
import {
  type Flavor,
  type RedisServer,
  redisServer,
  startRedis,
  valkeyServer,
} from "../support/servers/redis.js";
import { startRedisCluster } from "../support/servers/redis-cluster.js";
import { inboxCacheContract } from "./inbox-cache.js";

function onServers(name: string, flavor: Flavor, start: () => Promise<RedisServer[]>) {
  describeWith([flavor], `the inbox cache on ${name}`, () => {
    let nodes: RedisServer[] = [];
    beforeAll(async () => {
      nodes = await start();
    });
    afterAll(() => Promise.all(nodes.map((node) => node.stop())));

    inboxCacheContract((limits) => ({
      cache: openRedisCache({ url: (nodes[0] as RedisServer).url, limits, logger: SILENT }),
      async passTime(ms, database) {
        for (const node of nodes) {
          for (const key of await node.call<string[]>("KEYS", `*${database}*`)) {
            const leftMs = await node.call<number>("PTTL", key);
            if (leftMs > 0) await node.call("PEXPIRE", key, leftMs - ms);
          }
        }
      },
    }));
  });
}

onServers("Redis", redisServer, async () => [await startRedis()]);
onServers("Valkey", valkeyServer, async () => [await startRedis({ flavor: valkeyServer })]);
onServers("Redis Cluster", redisServer, async () => (await startRedisCluster()).nodes);
