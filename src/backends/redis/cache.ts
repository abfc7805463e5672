import type { InboxCache, InboxLimits } from "../../ports/inbox-cache.js";
import type { Logger } from "../../ports/logger.js";
import { RedisInboxes } from "./inboxes.js";
import { CountedCalls, holdsMarks } from "./marks.js";
import { Runner } from "./runner.js";
import { Topology } from "./topology.js";
import { parseRedisUrl } from "./url.js";

export interface RedisCacheOptions {
  url: string;
  limits: InboxLimits;
  logger: Logger;
}

/** Inboxes in Redis or Valkey, single or Cluster. It connects on first use, so Redis need not be up yet. */
export function openRedisCache({ url, limits, logger }: RedisCacheOptions): InboxCache {
  const { seed, access } = parseRedisUrl(url);
  const topology = new Topology(seed, access, logger);
  return {
    shared: true,
    async newMark(database) {
      const noEpoch = { database, id: "0".repeat(16), marks: [] };
      return (await new CountedCalls().seal(new Runner(topology, database), noEpoch)).id;
    },
    async holds(epoch) {
      const ask = (): Promise<boolean> => holdsMarks(new Runner(topology, epoch.database), epoch);
      // It may be this process that is behind, still connected to a primary that its name has left.
      return (await ask()) || topology.rediscover().then(ask);
    },
    check: () => topology.discover(),
    inboxes: (epoch) => new RedisInboxes(new Runner(topology, epoch.database), epoch, limits),
    close: async () => topology.close(),
  };
}
