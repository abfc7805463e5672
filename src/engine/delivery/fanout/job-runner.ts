import type { Epoch, Job } from "../../../model/change.js";
import { isOutage, messageOf } from "../../../model/errors.js";
import { backoffMs, pause } from "../../../model/retry.js";
import type { PositionRange } from "../../../ports/coordination.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { View } from "../../core/log/view.js";
import type { Parts } from "../../core/parts.js";
import { type DeliveryState, deliveryIn } from "../inboxes/state.js";
import { deliver, type FanoutParts } from "./deliver.js";

const ATTEMPTS = 5;

/** Gives jobs, oldest first. It may leave out those in `settling`, a range of positions that was pushed just now. */
export type FetchJobs = (state: DeliveryState, settling: PositionRange | undefined) => Job[] | Promise<Job[]>;

/** Applies jobs to the shared cache and settles them. One pass is pushed while the one before it is being settled. */
export class JobRunner {
  private settling: PositionRange | undefined;
  private lastPass: Promise<void> = Promise.resolve();

  constructor(
    private readonly parts: FanoutParts & Pick<Parts, "logger">,
    private readonly log: LogFollower,
    private readonly signal: AbortSignal,
  ) {}

  /**
   * Resolves to how many jobs it pushed. It rejects only in an outage, which never counts against a job. That may be
   * an outage that the pass before met, whose jobs are then still due in the store.
   */
  async run(fetch: FetchJobs): Promise<number> {
    const view = await this.log.catchUp();
    const state = deliveryIn(view);
    // The next epoch begins with no jobs.
    if (!state.epoch) return 0;
    const fetched = await fetch(state, this.settling);
    if (fetched.some(({ position }) => position > view.position)) await this.log.catchUp();
    const jobs = fetched.filter(({ position }) => position <= view.position);
    const before = this.lastPass;
    this.lastPass = Promise.resolve();
    // Waiting for both, even if one fails, keeps the passes under way to two.
    const ended = await Promise.allSettled([before, jobs.length > 0 && this.push(view, state, jobs)]);
    if (ended[1].status === "rejected") this.lastPass = Promise.resolve();
    for (const result of ended) if (result.status === "rejected") throw result.reason;
    return jobs.length;
  }

  /** Resolves when no settlement is under way. */
  async idle(): Promise<void> {
    await this.lastPass.catch(() => {});
  }

  /** Starts a pass, and resolves as soon as only its settlement is left. */
  private push(view: View, state: DeliveryState, jobs: Job[]): Promise<void> {
    const range: PositionRange = [(jobs[0] as Job).position, (jobs.at(-1) as Job).position];
    this.settling = range;
    return new Promise((pushed, failed) => {
      this.lastPass = this.isolate(view, state, jobs, pushed).finally(() => {
        if (this.settling === range) this.settling = undefined;
      });
      this.lastPass.then(pushed, failed);
    });
  }

  /** Halves a failing batch until the job at fault is alone, then retries that one, and at last parks it. */
  private async isolate(view: View, state: DeliveryState, jobs: Job[], pushed?: () => void): Promise<void> {
    const { store, clock, logger } = this.parts;
    for (let attempt = 1; ; attempt++) {
      try {
        const settlement = await deliver(this.parts, view, state, jobs, this.signal);
        pushed?.();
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
