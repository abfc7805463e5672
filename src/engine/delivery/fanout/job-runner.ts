import type { Epoch, Job } from "../../../model/change.js";
import { isOutage, messageOf } from "../../../model/errors.js";
import { backoffMs, pause } from "../../../model/retry.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { View } from "../../core/log/view.js";
import type { Parts } from "../../core/parts.js";
import { type DeliveryState, deliveryIn } from "../inboxes/state.js";
import { deliver, type FanoutParts } from "./deliver.js";

const ATTEMPTS = 5;

/** Applies jobs to the shared cache and settles them, the same way whichever queue named them. */
export class JobRunner {
  constructor(
    private readonly parts: FanoutParts & Pick<Parts, "logger">,
    private readonly log: LogFollower,
    private readonly signal: AbortSignal,
  ) {}

  /** Resolves to how many jobs it dealt with. It rejects only in an outage, which never counts against a job. */
  async run(fetch: () => Promise<Job[]>): Promise<number> {
    const view = await this.log.catchUp();
    const state = deliveryIn(view);
    // The next epoch begins with no jobs.
    if (!state.epoch) return 0;
    const fetched = await fetch();
    if (fetched.some(({ position }) => position > view.position)) await this.log.catchUp();
    const jobs = fetched.filter(({ position }) => position <= view.position);
    if (jobs.length > 0) await this.isolate(view, state, jobs);
    return jobs.length;
  }

  /** Halves a failing batch until the job at fault is alone, then retries that one, and at last parks it. */
  private async isolate(view: View, state: DeliveryState, jobs: Job[]): Promise<void> {
    const { store, clock, logger } = this.parts;
    for (let attempt = 1; ; attempt++) {
      try {
        const settlement = await deliver(this.parts, view, state, jobs, this.signal);
        return await store.backlog.settle((state.epoch as Epoch).id, settlement);
      } catch (error) {
        if (isOutage(error) || this.signal.aborted) throw error;
        if (jobs.length > 1) {
          await this.isolate(view, state, jobs.slice(0, jobs.length >> 1));
          return this.isolate(view, state, jobs.slice(jobs.length >> 1));
        }
        if (attempt === ATTEMPTS) {
          const { position } = jobs[0] as Job;
          logger.error(
            { position, error: messageOf(error) },
            "a job keeps failing, and is now a dead letter",
          );
          const body = JSON.stringify(jobs[0]);
          return store.backlog.park({ position, body, error: messageOf(error), timeMs: clock() });
        }
        await pause(backoffMs(attempt - 1), this.signal);
      }
    }
  }
}
