import type { InboxCache, InboxLimits } from "../../ports/inbox-cache.js";
import type { Logger } from "../../ports/logger.js";
import { RedisInboxes } from "./inboxes.js";
import { Layout } from "./layout.js";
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
    identity: (expected) => topology.identity(expected),
    inboxes: (epoch) => new RedisInboxes(new Runner(topology, epoch), new Layout(epoch.id), limits),
    close: async () => topology.close(),
  };
}
