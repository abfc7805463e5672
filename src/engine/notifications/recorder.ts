import { setImmediate } from "node:timers/promises";
import type { Effect } from "../../ports/notification-store.js";
import type { Commit } from "../../ports/store.js";
import type { Context } from "../context.js";
import type { CommitHandler, Handled } from "../events/log-consumer.js";
import type { Wakeup } from "../wakeup.js";
import { effectsOf } from "./effects.js";
import { wantsWebhooks } from "./webhooks.js";

/** Keeps a transaction short, however many accounts a batch of posts names. */
const EFFECTS_PER_TRANSACTION = 1_000;

/** Each stretch ends on a whole change. There are none if the commits have no effects. */
function* stretchesOf(commits: readonly Commit[]): Iterable<[effects: Effect[], upTo: number]> {
  let effects: Effect[] = [];
  let previous = 0;
  for (const { changes, timeMs } of commits) {
    for (const change of changes) {
      const more = effectsOf(change, timeMs);
      if (more.length > 0 && effects.length >= EFFECTS_PER_TRANSACTION) {
        yield [effects, previous];
        effects = [];
      }
      effects.push(...more);
      previous = change.position;
    }
  }
  if (effects.length > 0) yield [effects, (commits.at(-1) as Commit).position];
}

/** Turns commits into notifications, and rings once some are stored. */
export function recorder(context: Context, recorded: Wakeup, stopping: AbortSignal): CommitHandler {
  const { store, logger } = context;
  return async (commits, lost, holder): Promise<Handled> => {
    if (lost) logger.warn({}, "the log was trimmed before notifications were made of it");
    let handled: Handled = "ignored";
    for (const [effects, upTo] of stretchesOf(commits)) {
      if (handled === "stored") await setImmediate(undefined, { signal: stopping });
      if (!(await store.notifications.record(holder, effects, upTo, await wantsWebhooks(context))))
        return "deposed";
      handled = "stored";
      recorded.ring();
    }
    return handled;
  };
}
