import { setImmediate } from "node:timers/promises";
import type { Position } from "../../../model/change.js";
import { pause } from "../../../model/retry.js";
import { NOTIFICATIONS_LEASE } from "../../../ports/notification-store.js";
import type { Commit } from "../../../ports/store.js";
import type { CommitHandler, Handled } from "../../core/log/log-consumer.js";
import type { Parts } from "../../core/parts.js";
import { NOBODY } from "../../core/rules/viewer.js";
import type { Wakeup } from "../../core/wakeup.js";
import { type Effect, effectsOf } from "./effects.js";
import { record } from "./record.js";
import { wantsWebhooks } from "./webhooks.js";

/** Keeps a transaction short, however many accounts a batch of posts names. */
const EFFECTS_PER_TRANSACTION = 1_000;
const COMMITS_PER_LOOK = 128;
const LOOK_EVERY_MS = 10;
const LONGEST_WAIT_MS = 10_000;

/** Each run ends on a whole change. There are none if the commits have no effects. */
function* runsOf(commits: readonly Commit[]): Iterable<[effects: Effect[], upTo: Position]> {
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
export function recorder(
  parts: Pick<Parts, "store" | "notificationStore" | "settings" | "logger">,
  recorded: Wakeup,
  stopping: AbortSignal,
): CommitHandler {
  const { notificationStore, logger } = parts;
  return async (commits, lost, holder): Promise<Handled> => {
    if (lost) logger.warn({}, "the log was trimmed before notifications were made of it");
    let handled: Handled = "ignored";
    for (const [effects, upTo] of runsOf(commits)) {
      if (handled === "stored") await setImmediate(undefined, { signal: stopping });
      if (!(await record(notificationStore, holder, effects, upTo, await wantsWebhooks(parts))))
        return "deposed";
      handled = "stored";
      recorded.ring();
    }
    return handled;
  };
}

/** Waits, for a while, until the writes so far have their notifications. With no worker there is nothing to wait for. */
export async function untilRecorded({
  store,
  notificationStore,
  settings,
}: Pick<Parts, "store" | "notificationStore" | "settings">): Promise<void> {
  if (!settings.worker && !(await store.leases.list(NOTIFICATIONS_LEASE))[0]?.held) return;
  const { position } = await store.log.head();
  const deadline = performance.now() + LONGEST_WAIT_MS;
  for (let after = 0; performance.now() < deadline; ) {
    after = Math.max(after, (await notificationStore.standing(NOBODY)).position);
    if (after >= position) return;
    // The consumer is in no hurry to store its place past commits that do not concern it.
    const { commits } = await store.log.since(after, COMMITS_PER_LOOK);
    const [waiting] = runsOf(commits);
    if (waiting) await pause(LOOK_EVERY_MS);
    else after = commits.at(-1)?.position ?? position;
  }
}
