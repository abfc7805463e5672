import type { Clock } from "../../model/clock.js";
import type { Scorer } from "../../model/timeline.js";
import type { InboxCache } from "../../ports/inbox-cache.js";
import type { Logger } from "../../ports/logger.js";
import type { Queue } from "../../ports/queue.js";
import type { Store } from "../../ports/store.js";
import type { Settings } from "../../settings/definitions.js";
import type { TailLimits } from "../delivery/inboxes/tail.js";
import type { Router } from "../delivery/routing/router.js";
import type { Counters } from "./counters.js";

/** All that an engine is built from. */
export interface EngineParts {
  store: Store;
  cache: InboxCache;
  queue?: Queue;
  settings: Settings;
  clock: Clock;
  /** Decides what is old enough to delete; `clock` if not given. */
  retentionClock?: Clock;
  logger: Logger;
  scorer?: Scorer;
  tailLimits: TailLimits;
}

export interface Context extends EngineParts {
  counters: Counters;
  router: Router;
}
