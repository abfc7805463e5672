import type { Background } from "../../core/background.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Context } from "../../core/parts.js";

const CHECK_EVERY_MS = 500;

/**
 * Starts a new epoch when the shared cache or the store is no longer the one that this epoch began with. Nothing
 * waits on it for safety: until it has, the cache refuses calls and the store refuses settlements.
 */
export async function keepEpoch({ store, cache, logger }: Context, log: LogFollower): Promise<false> {
  // Taken first, so that an epoch begun during the question is not replaced on an answer older than it.
  const { epoch } = log.view;
  const identity = await cache.identity(epoch?.cacheIdentity);
  if (epoch?.cacheIdentity === identity) return false;
  await store.backlog.renew(epoch?.id, identity);
  logger.info(
    { cause: epoch ? "the cache restarted or failed over" : "there was none" },
    "began a cache epoch",
  );
  await log.catchUp();
  return false;
}

export function startEpochKeeper(context: Context, log: LogFollower, background: Background): void {
  background.run({ name: "watching the cache", restMs: CHECK_EVERY_MS, step: () => keepEpoch(context, log) });
}
