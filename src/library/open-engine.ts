import { openCache, openQueue, openStore } from "../backends/open.js";
import { retentionClock } from "../engine/core/retention-clock.js";
import { TAIL_LIMITS } from "../engine/delivery/inboxes/tail.js";
import { Engine } from "../engine/engine.js";
import type { Scorer } from "../model/timeline.js";
import type { InboxCache } from "../ports/inbox-cache.js";
import type { Logger } from "../ports/logger.js";
import type { Queue } from "../ports/queue.js";
import type { Settings } from "../settings/definitions.js";

/** The engine on the backends that the settings name. */
export async function openEngine(settings: Settings, logger: Logger, scorer?: Scorer): Promise<Engine> {
  const clock = Date.now;
  const { store, notificationStore } = await openStore(settings, logger);
  let cache: InboxCache | undefined;
  let queue: Queue | undefined;
  try {
    cache = await openCache(settings, clock, logger);
    queue = await openQueue(settings, logger);
    return await Engine.open({
      store,
      notificationStore,
      cache,
      queue,
      settings,
      clock,
      retentionClock: retentionClock(clock, () => performance.now(), logger, await store.monitoring.nowMs()),
      logger,
      scorer,
      tailLimits: TAIL_LIMITS,
    });
  } catch (error) {
    await Promise.all([queue?.close(), cache?.close(), store.close()]);
    throw error;
  }
}
