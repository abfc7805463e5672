import { STREAMS_PER_TOKEN_ACCOUNT } from "../../engine/features/live/streams.js";
import { WriteLimiter } from "../../http/meter/write-limiter.js";
import { RateLimitError } from "../../http/problem.js";
import type { Refusal } from "./calls.js";

/**
 * Each account's writes and streams, counted in the parent. A whole minute's writes can come in one batch, so news
 * that arrives later would be too late. Asking first costs little beside a commit.
 */
export class Ledger {
  private readonly writes: WriteLimiter;
  /** By child, so that the streams of one that dies are freed. */
  private readonly streams = new Map<object, Map<string, number>>();

  constructor(writesPerMinute: number) {
    this.writes = new WriteLimiter(writesPerMinute);
  }

  takeWrites(account: string, writes: number): Refusal | undefined {
    try {
      this.writes.take(account, writes);
      return undefined;
    } catch (error) {
      if (!(error instanceof RateLimitError)) throw error;
      return { detail: error.message, retryAfterSeconds: error.retryAfterSeconds };
    }
  }

  enrol(child: object): void {
    this.streams.set(child, new Map());
  }

  forget(child: object): void {
    this.streams.delete(child);
  }

  takeStream(child: object, account: string): boolean {
    const open = [...this.streams.values()].reduce((sum, counts) => sum + (counts.get(account) ?? 0), 0);
    if (open < STREAMS_PER_TOKEN_ACCOUNT) this.countStream(child, account, 1);
    return open < STREAMS_PER_TOKEN_ACCOUNT;
  }

  countStream(child: object, account: string, step: 1 | -1): void {
    const counts = this.streams.get(child);
    const count = (counts?.get(account) ?? 0) + step;
    if (count > 0) counts?.set(account, count);
    else counts?.delete(account);
  }
}
