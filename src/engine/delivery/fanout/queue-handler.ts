import { laneOf } from "../../../model/change.js";
import { backoffMs, pause } from "../../../model/retry.js";
import type { Parts } from "../../core/parts.js";
import type { JobRunner } from "./job-runner.js";

const KEPT_CHARACTERS = 4_096;

function positionIn(body: string): number | undefined {
  try {
    const { position } = JSON.parse(body) as { position?: unknown };
    return Number.isSafeInteger(position) ? (position as number) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * An event only names its job, which is read from the store. So a repeated, reordered, stale or forged event can do
 * no harm. Heavy jobs are left to their own lane, and an outage is waited out here, before anything is acknowledged.
 */
export function queueHandler(
  { store, clock, logger }: Pick<Parts, "store" | "clock" | "logger">,
  runner: JobRunner,
  signal: AbortSignal,
): (bodies: string[]) => Promise<void> {
  return async (bodies) => {
    const named = bodies.map(positionIn);
    const positions = named.filter((position) => position !== undefined);
    const unreadable = bodies.filter((_, at) => named[at] === undefined);
    for (let attempt = 0; ; attempt++) {
      try {
        await runner.run(async () =>
          (await store.backlog.waiting(positions)).filter((job) => laneOf(job) === "light"),
        );
        for (; unreadable.length > 0; unreadable.shift()) {
          const body = (unreadable[0] as string).slice(0, KEPT_CHARACTERS);
          await store.backlog.park({
            position: null,
            body,
            error: "This is not a Fanline event",
            timeMs: clock(),
          });
          logger.error({}, "a message on the queue is not an event, and is now a dead letter");
        }
        return;
      } catch (error) {
        await pause(backoffMs(attempt), signal);
        if (signal.aborted) throw error;
      }
    }
  };
}
