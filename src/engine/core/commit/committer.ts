import { setImmediate } from "node:timers/promises";
import { FanlineError, isOutage } from "../../../model/errors.js";
import { LIMITS } from "../../../model/limits.js";
import type { WriteTransaction } from "../../../ports/write-transaction.js";
import type { Context } from "../parts.js";
import { Draft } from "./draft.js";
import { Needs, type Operation } from "./needs.js";

interface Request {
  operation: Operation<unknown>;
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
    private readonly context: Context,
    private readonly onCommit: () => void,
  ) {}

  commit<Result>(operation: Operation<Result>): Promise<Result> {
    if (this.waitingWrites >= WAITING_WRITES || this.waitingBytes >= WAITING_BYTES) {
      throw new FanlineError("overloaded", "Too many writes are already waiting; try again shortly");
    }
    this.waitingWrites += operation.size;
    this.waitingBytes += operation.bytes ?? 0;
    this.running ??= this.run();
    return new Promise((resolve, reject) => {
      this.waiting.push({ operation, resolve: resolve as Request["resolve"], reject });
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
      const { operation } = this.waiting[count++] as Request;
      writes += operation.size;
      bytes += operation.bytes ?? 0;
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
      const answers = await this.context.store.write((transaction) => this.write(transaction, choose()));
      for (const answer of answers) answer();
      this.onCommit();
    } catch (error) {
      const group = choose();
      if (isOutage(error)) {
        // Those behind would each wait out the same timeout in turn.
        for (const { reject } of group.concat(this.take(Infinity, Infinity))) reject(error);
      } else if (group.length === 1) group[0]?.reject(error);
      else for (const request of group) await this.commitGroup([request]);
    }
  }

  /** Resolves to the calls that answer each request, which must wait until the commit is on disk. */
  private async write(transaction: WriteTransaction, group: Request[]): Promise<(() => void)[]> {
    const head = { ...transaction.head, timeMs: this.timeAfter(transaction.head.timeMs) };
    const needs = new Needs(head.timeMs);
    for (const { operation } of group) operation.declare(needs);
    const draft = new Draft(head, await needs.load(transaction));
    const answers = group.map(({ operation, resolve, reject }) => {
      try {
        const result = draft.atomically(() => operation.apply(draft));
        return () => resolve(result);
      } catch (error) {
        return () => reject(error);
      }
    });
    const delta = draft.delta();
    if (delta) await transaction.save(delta);
    return answers;
  }

  /** Skew between servers must not sort a later post below an earlier one. A clock that was far off is forgotten. */
  private timeAfter(lastMs: number): number {
    const nowMs = Math.floor(this.context.clock());
    return lastMs > nowMs && lastMs - nowMs <= LIMITS.clockSkewMs ? lastMs : nowMs;
  }
}
