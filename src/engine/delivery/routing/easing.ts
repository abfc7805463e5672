import { LANES } from "../../../model/change.js";
import type { View } from "../../core/log/view.js";
import type { Context } from "../../core/parts.js";
import { laneBacklogs } from "../../features/operators/backlogs.js";

const ALL_WORKERS = { index: 0, of: 1 };

/** A dead letter's job waits for an operator and not for a worker, so its age is no lag. Only the store knows which. */
async function discountDeadLetters({ store, clock, settings }: Context, view: View): Promise<void> {
  const { tail } = view;
  for (const lane of LANES) {
    const [oldest] = tail.oldest(lane, 1);
    const timeMs = oldest && tail.timeOf(oldest);
    if (timeMs === undefined || clock() - timeMs <= settings.lagObjective / 2) continue;
    const { position } = view;
    const [due] = await store.backlog.due(lane, ALL_WORKERS, Number.MAX_SAFE_INTEGER, 1);
    tail.firstDue[lane] = due?.position ?? position + 1;
  }
}

/** Lets a lowered threshold rise while no posts come. Only routing lowers it: what waits may be another worker's. */
export async function easeThreshold(context: Context, view: View): Promise<false> {
  if (context.cache.shared) await discountDeadLetters(context, view);
  const lagsMs = Object.values(laneBacklogs(context, view)).map(({ lagSeconds }) => lagSeconds * 1_000);
  context.router.sawLag(view.threshold, Math.min(Math.max(...lagsMs), context.settings.lagObjective));
  return false;
}
