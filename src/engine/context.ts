import type { Clock } from "../model/clock.js";
import type { InboxCache } from "../ports/inbox-cache.js";
import type { Logger } from "../ports/logger.js";
import type { Queue } from "../ports/queue.js";
import type { Store } from "../ports/store.js";
import type { Counters } from "./counters.js";
import type { RoutingPolicy } from "./fanout/routing.js";
import type { TailLimits } from "./log/tail.js";

export interface EngineSettings extends RoutingPolicy {
  defaultPrivate: boolean;
  inboxSize: number;
  /** In bytes. */
  postCacheMemory: number;
  /** In milliseconds. */
  logRetention: number;
  /** Whether to take a share of the work that processes have in common. */
  worker: boolean;
}

/** All that an engine is built from. */
export interface EngineParts {
  store: Store;
  cache: InboxCache;
  queue?: Queue;
  settings: EngineSettings;
  clock: Clock;
  logger: Logger;
  tailLimits: TailLimits;
}

export interface Context extends EngineParts {
  counters: Counters;
}
