import {
  type AccountKey,
  bytesOf,
  type Job,
  type Lane,
  laneOf,
  type Position,
  type PulledRange,
  rangesOf,
  readersOf,
  type Settlement,
} from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { ReaderState } from "../../../ports/inbox-cache.js";
import type { Linger } from "../../core/log/linger.js";
import { SourceFilter } from "../../core/log/source-marks.js";
import { PulledSources } from "./pulled-sources.js";

export interface TailLimits {
  /** Unsettled jobs, where a large one counts as several, and each also once for every reader that it outdates. */
  jobs: number;
  /** Unsettled posts of one source that readers merge one by one. */
  waitingPerSource: number;
  pulledSources: number;
}

export const TAIL_LIMITS: TailLimits = { jobs: 200_000, waitingPerSource: 64, pulledSources: 500_000 };

interface Unsettled {
  job: Job;
  /** When it was committed. */
  timeMs: number;
}

/** An ordinary post's job is no larger. */
const JOB_BYTES = 336;

const weightOf = (job: Job): number => Math.ceil(bytesOf(job) / JOB_BYTES) + readersOf(job).length;

/**
 * What the inboxes lack, so that readers can make up for it: posts that are waiting for a worker, sources whose
 * posts were left pulled, and readers whose follows have changed.
 *
 * It is bounded by giving up detail, never truth. A waiting post can always be treated as pulled, and whatever
 * else is forgotten raises the horizon, below which no cached state is trusted.
 */
export class Tail {
  readonly pulled = new PulledSources();
  /** The jobs before this position were dead letters, or settled, when the store was last asked. */
  readonly firstDue: Record<Lane, number> = { light: 0, heavy: 0 };
  private readonly jobs: Record<Lane, Map<number, Unsettled>> = { light: new Map(), heavy: new Map() };
  private weight = 0;
  private readonly waiting = new Map<AccountKey, PostId[]>();
  private readonly waitingFilter = new SourceFilter();
  private readonly outdated = new Map<AccountKey, number>();

  constructor(
    private horizon: Position,
    private readonly limits: TailLimits,
    private readonly linger: Linger,
  ) {}

  get unsettled(): number {
    return this.jobs.light.size + this.jobs.heavy.size;
  }

  trusts(reader: AccountKey, { builtAt }: ReaderState): boolean {
    return builtAt >= this.horizon && builtAt >= (this.outdated.get(reader) ?? 0);
  }

  waitingFrom(source: AccountKey): readonly PostId[] | undefined {
    return this.waiting.size > 0 && this.waitingFilter.mayHave(source) ? this.waiting.get(source) : undefined;
  }

  oldest(lane: Lane, limit: number): Job[] {
    const jobs: Job[] = [];
    for (const { job } of this.jobs[lane].values()) if (jobs.push(job) >= limit) break;
    return jobs;
  }

  /** How many jobs a lane holds, and when the oldest that is no dead letter was committed. */
  depth(lane: Lane): { jobs: number; oldestMs: number | undefined } {
    const jobs = this.jobs[lane].size;
    for (const { job, timeMs } of this.jobs[lane].values())
      if (job.position >= this.firstDue[lane]) return { jobs, oldestMs: timeMs };
    return { jobs, oldestMs: undefined };
  }

  job(lane: Lane, position: Position): Job | undefined {
    return this.jobs[lane].get(position)?.job;
  }

  /** Undefined if the job is settled, or was shed. */
  timeOf(job: Job): number | undefined {
    return this.jobs[laneOf(job)].get(job.position)?.timeMs;
  }

  add(job: Job, timeMs: number): void {
    this.jobs[laneOf(job)].set(job.position, { job, timeMs });
    this.weight += weightOf(job);
    for (const reader of readersOf(job)) this.outdated.set(reader, job.position);
    for (const range of rangesOf(job)) {
      if (job.kind === "post.created") this.addWaiting(range);
      else this.pull(range);
    }
    if (this.weight > this.limits.jobs) this.shedOldest();
  }

  settle({ positions, pulled, demoted = [] }: Settlement): void {
    for (const range of pulled) this.pull(range);
    const settled = positions.flatMap((position) => this.take(position) ?? []);
    this.linger.afterCurrentReads(() => {
      for (const job of settled) this.forget(job);
      for (const [range, head] of demoted) this.pulled.lower(range, head);
    });
  }

  /** Gives up on jobs ever being applied, which costs readers some work and changes no page. */
  shed(jobs: readonly Job[]): void {
    for (const job of jobs) {
      if (!this.take(job.position)) continue;
      for (const range of rangesOf(job)) this.pull(range);
      if (readersOf(job).length > 0) this.horizon = Math.max(this.horizon, job.position);
      this.forget(job);
    }
  }

  /** Sheds a tenth more than it must, so that it runs seldom, and from the heavy lane first. */
  private shedOldest(): void {
    for (const jobs of [this.jobs.heavy, this.jobs.light]) {
      for (const { job } of jobs.values()) {
        if (this.weight <= this.limits.jobs * 0.9) return;
        this.shed([job]);
      }
    }
  }

  private take(position: Position): Job | undefined {
    const job = (this.jobs.light.get(position) ?? this.jobs.heavy.get(position))?.job;
    if (!job) return undefined;
    this.jobs[laneOf(job)].delete(position);
    this.weight -= weightOf(job);
    return job;
  }

  private addWaiting(range: PulledRange): void {
    const [source, id] = range;
    const ids = this.waiting.get(source);
    if (!ids) {
      this.waiting.set(source, [BigInt(id)]);
      this.waitingFilter.add(source, 1);
    } else if (ids.length < this.limits.waitingPerSource) ids.push(BigInt(id));
    else this.pull(range);
  }

  private pull(range: PulledRange): void {
    this.pulled.add(range);
    if (this.pulled.size > this.limits.pulledSources)
      this.horizon = Math.max(this.horizon, this.pulled.clear());
  }

  private forget(job: Job): void {
    for (const reader of readersOf(job))
      if (this.outdated.get(reader) === job.position) this.outdated.delete(reader);
    if (job.kind !== "post.created") return;
    for (const { key } of job.sources) {
      const ids = this.waiting.get(key);
      const at = ids?.indexOf(BigInt(job.id)) ?? -1;
      if (!ids || at < 0) continue;
      ids.splice(at, 1);
      if (ids.length > 0) continue;
      this.waiting.delete(key);
      this.waitingFilter.add(key, -1);
    }
  }
}
