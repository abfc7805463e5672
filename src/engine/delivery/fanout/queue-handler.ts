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
 * An event only names its job. The job itself is taken from the tail, where the log has put it, so it costs no query,
 * and a repeated, reordered, stale or forged event can do no harm. Heavy jobs, and any that the tail has had to shed,
 * are left to the loops that ask the store.
 */
export function queueHandler(
  { store, clock, logger }: Pick<Parts, "store" | "clock" | "logger">,
  runner: JobRunner,
  signal: AbortSignal,
): (bodies: string[]) => Promise<void> {
  return async (bodies) => {
    const named = bodies.map(positionIn);
    const positions = [...new Set(named)].filter((position) => position !== undefined).sort((a, b) => a - b);
    const unreadable = bodies.filter((_, at) => named[at] === undefined);
    for (let attempt = 0; ; attempt++) {
      try {
        await runner.run(({ tail }) => positions.flatMap((position) => tail.job("light", position) ?? []));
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
