import type { Clock } from "../../model/clock.js";
import type { Counts } from "../../model/status.js";
import type { InboxCache } from "../../ports/inbox-cache.js";
import type { Logger } from "../../ports/logger.js";
import type { NotificationStore } from "../../ports/notification-store.js";
import type { Queue } from "../../ports/queue.js";
import type { Store } from "../../ports/store.js";
import type { Settings } from "../../settings/definitions.js";

/** What an engine is built from. Nothing takes all of it: each part picks the names that it needs. */
export interface Parts {
  store: Store;
  notificationStore: NotificationStore;
  cache: InboxCache;
  queue?: Queue;
  settings: Settings;
  clock: Clock;
  /** Decides what is old enough to delete; `clock` if not given. */
  retentionClock?: Clock;
  logger: Logger;
  counters: Counts;
}
