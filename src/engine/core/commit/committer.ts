import { setImmediate } from "node:timers/promises";
import { FanlineError, isOutage } from "../../../model/errors.js";
import { LIMITS } from "../../../model/limits.js";
import type { Delta, WriteTransaction } from "../../../ports/write-transaction.js";
import { postsIn } from "../caches/post-caches.js";
import type { LogFollower } from "../log/log-follower.js";
import type { Parts } from "../parts.js";
import { Draft } from "./draft.js";
import { Needs } from "./needs.js";

/** One caller's share of a commit. It is applied whole, or fails alone. */
export interface Task<Result> {
  /** How many writes it holds. */
  size: number;
  /** About how much text and data it holds. */
  bytes?: number;
  declare(needs: Needs): void;
  apply(draft: Draft): Result;
  /** Stores what the draft has no table for. It is called after the draft is saved, and only if `apply` succeeded. */
  finish?(transaction: WriteTransaction): Promise<void>;
}

interface Request {
  task: Task<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Small enough that a group holds the event loop, and other processes' writes, for milliseconds only. */
const GROUP_WRITES = 1_000;
const GROUP_BYTES = LIMITS.requestBytes;
const WAITING_WRITES = 250_000;
const WAITING_BYTES = 256 * 1024 * 1024;

/** Group commit: the writes that arrive during one commit share the next, and its one sync to disk. */
export class Committer {
  private waiting: Request[] = [];
  private waitingWrites = 0;
  private waitingBytes = 0;
  private running: Promise<void> | undefined;

  constructor(
    private readonly parts: Pick<Parts, "store" | "clock">,
    private readonly log: LogFollower,
  ) {}

  commit<Result>(task: Task<Result>): Promise<Result> {
    if (this.waitingWrites >= WAITING_WRITES || this.waitingBytes >= WAITING_BYTES) {
      throw new FanlineError("overloaded", "Too many writes are already waiting; try again shortly");
    }
    this.waitingWrites += task.size;
    this.waitingBytes += task.bytes ?? 0;
    this.running ??= this.run();
    return new Promise((resolve, reject) => {
      this.waiting.push({ task, resolve: resolve as Request["resolve"], reject });
    });
  }

  async drained(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    do {
      await setImmediate();
      await this.commitGroup();
    } while (this.waiting.length > 0);
    this.running = undefined;
  }

  private take(mostWrites: number, mostBytes: number): Request[] {
    let count = 0;
    let writes = 0;
    let bytes = 0;
    while (count < this.waiting.length && writes < mostWrites && bytes < mostBytes) {
      const { task } = this.waiting[count++] as Request;
      writes += task.size;
      bytes += task.bytes ?? 0;
    }
    this.waitingBytes -= bytes;
    this.waitingWrites -= writes;
    return this.waiting.splice(0, count);
  }

  /** By default the group is chosen only once the lock is held, so that writes which came during that wait join it. */
  private async commitGroup(chosen?: Request[]): Promise<void> {
    const choose = (): Request[] => {
      chosen ??= this.take(GROUP_WRITES, GROUP_BYTES);
      return chosen;
    };
    try {
      // A view that was loaded later may be of a database that has since lost this commit.
      const { view } = this.log;
      const { answers, delta } = await this.parts.store.write((transaction) =>
        this.write(transaction, choose()),
      );
      for (const answer of answers) answer();
      postsIn(view).hand(delta?.posts.flatMap(({ after }) => after ?? []) ?? []);
      // A failed look is met again, and reported, by the loop that follows the log.
      this.log.catchUp().catch(() => {});
    } catch (error) {
      const group = choose();
      if (isOutage(error)) {
        // Those behind would each wait out the same timeout in turn.
        for (const { reject } of group.concat(this.take(Infinity, Infinity))) reject(error);
      } else if (group.length === 1) group[0]?.reject(error);
      else for (const request of group) await this.commitGroup([request]);
    }
  }

  /** `answers` are the calls that answer each request, which must wait until the commit is on disk. */
  private async write(
    transaction: WriteTransaction,
    group: Request[],
  ): Promise<{ answers: (() => void)[]; delta: Delta | undefined }> {
    const head = { ...transaction.head, timeMs: this.timeAfter(transaction.head.timeMs) };
    const needs = new Needs(head.timeMs);
    for (const { task } of group) task.declare(needs);
    const draft = new Draft(head, await needs.load(transaction));
    const applied: Task<unknown>[] = [];
    const answers = group.map(({ task, resolve, reject }) => {
      try {
        const result = draft.atomically(() => task.apply(draft));
        applied.push(task);
        return () => resolve(result);
      } catch (error) {
        return () => reject(error);
      }
    });
    const delta = draft.delta();
    if (delta) await transaction.save(delta);
    for (const task of applied) if (task.finish) await task.finish(transaction);
    return { answers, delta };
  }

  /** Skew between servers must not sort a later post below an earlier one. A clock that was far off is forgotten. */
  private timeAfter(lastMs: number): number {
    const nowMs = Math.floor(this.parts.clock());
    return lastMs > nowMs && lastMs - nowMs <= LIMITS.clockSkewMs ? lastMs : nowMs;
  }
}
