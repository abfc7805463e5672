import type { Background } from "../core/background.js";
import type { LogFollower } from "../core/log/log-follower.js";
import type { CacheParts, View } from "../core/log/view.js";
import type { Parts } from "../core/parts.js";
import type { DeliveryState } from "./inboxes/state.js";
import type { TailLimits } from "./inboxes/tail.js";
import type { Router } from "./routing/router.js";

/**
 * How posts get into inboxes. With inboxes of its own a process does it all itself (own-inboxes.ts). With shared ones,
 * workers do it for everybody (shared-inboxes.ts). The rest of the engine does not know which.
 */
export interface Delivery {
  readonly router: Router;
  /** Whether this process pushes posts. */
  readonly fansOut: boolean;
  /** A view that has a `DeliveryState`. */
  loadView(): Promise<View>;
  /** Comes once, before the first read. */
  prepare?(log: LogFollower): Promise<unknown>;
  start(log: LogFollower, background: Background): void;
  /** Rejects unless the cache answers and takes writes. It is given no state while the store is down. */
  checkCache?(state: Promise<DeliveryState | undefined>): Promise<unknown>;
  /** Takes in the timeline reads a minute of the other processes, if they read the same inboxes. */
  hearPeers?(readsPerMinute: () => Promise<number>): Promise<void>;
}

export type DeliveryParts = CacheParts &
  Pick<Parts, "cache" | "queue" | "clock" | "logger"> & { tailLimits: TailLimits };
