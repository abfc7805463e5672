import type { Lane } from "../../model/change.js";
import type { Clock } from "../../model/clock.js";
import type { Lag, Status } from "../../model/status.js";
import type { Background } from "../core/background.js";
import type { LogFollower } from "../core/log/log-follower.js";
import type { View } from "../core/log/view.js";
import type { DeliveryParts } from "./delivery.js";
import { deliveryIn } from "./inboxes/state.js";
import type { Router } from "./routing/router.js";

const EASE_EVERY_MS = 1_000;
const BOUND_EVERY_MS = 60_000;
/** How many times what a process holds in its tail may wait in the store. */
const BACKLOG_FACTOR = 5;

/** With no workers, or no cache, jobs would pile up for ever. Ending the epoch voids them all, and the cache. */
async function boundBacklog({ store, tailLimits, logger }: DeliveryParts): Promise<false> {
  const { jobs, pulled } = await store.backlog.depth();
  if (jobs <= BACKLOG_FACTOR * tailLimits.jobs && pulled <= tailLimits.pulledSources) return false;
  await store.backlog.renew((await store.backlog.snapshot(0)).epoch?.id, undefined);
  logger.warn({ jobs, pulled }, "the backlog passed its bound, so the cache starts cold");
  return false;
}

export function lagOf(clock: Clock, depth: number, oldestMs: number | undefined): Lag {
  return { depth, lagSeconds: oldestMs === undefined ? 0 : Math.max(0, clock() - oldestMs) / 1_000 };
}

export function laneLags(clock: Clock, view: View): Status["lanes"] {
  const of = (lane: Lane): Lag => {
    const { jobs, oldestMs } = deliveryIn(view).tail.depth(lane);
    return lagOf(clock, jobs, oldestMs);
  };
  return { light: of("light"), heavy: of("heavy") };
}

/** `beforeEasing` may correct the tail's idea of its lag. */
export function startUpkeep(
  parts: DeliveryParts & { router: Router },
  log: LogFollower,
  background: Background,
  beforeEasing?: (view: View) => Promise<void>,
): void {
  // This lets a lowered threshold rise while no posts come. Only routing lowers it: what waits may be another worker's.
  async function ease(): Promise<false> {
    const { view } = log;
    await beforeEasing?.(view);
    const lagsMs = Object.values(laneLags(parts.clock, view)).map(({ lagSeconds }) => lagSeconds * 1_000);
    parts.router.sawLag(view.threshold, Math.min(Math.max(...lagsMs), parts.settings.lagObjective));
    return false;
  }
  background.run({ name: "bounding the backlog", restMs: BOUND_EVERY_MS, step: () => boundBacklog(parts) });
  background.run({ name: "easing the threshold", restMs: EASE_EVERY_MS, step: ease });
}
