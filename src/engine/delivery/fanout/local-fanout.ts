import { LANES } from "../../../model/change.js";
import { isOutage } from "../../../model/errors.js";
import type { Background } from "../../core/background.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Context } from "../../core/parts.js";
import { deliver, JOBS_PER_PASS } from "./deliver.js";
import { DEMOTE_EVERY_MS, demoteSome } from "./demoter.js";

/** With inboxes in its own memory, a process fans out for itself, from its tail, and alone remembers that it did. */
export function startLocalFanout(context: Context, log: LogFollower, background: Background): void {
  background.run({
    name: "demoting",
    restMs: DEMOTE_EVERY_MS,
    async step() {
      const { view } = log;
      const settlement = await demoteSome(context, view, { index: 0, of: 1 }, background.signal);
      if (settlement) view.tail.settle(settlement);
      return false;
    },
  });
  for (const lane of LANES) {
    background.run({
      name: `${lane} fan-out`,
      restMs: 60_000,
      wakeup: log.moved,
      async step() {
        const { view } = log;
        const jobs = view.tail.oldest(lane, JOBS_PER_PASS[lane]);
        if (jobs.length === 0) return false;
        try {
          view.tail.settle(await deliver(context, view, jobs, background.signal));
        } catch (error) {
          if (!isOutage(error)) view.tail.shed(jobs);
          throw error;
        }
        return true;
      },
    });
  }
}
