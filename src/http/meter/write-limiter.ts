import { LRUCache } from "lru-cache";
import type { Clock } from "../../model/clock.js";
import { RateLimitError } from "../problem.js";

const MINUTE_MS = 60_000;
const TRACKED_ACCOUNTS = 200_000;

/**
 * A bucket for each account, which holds a minute's writes and refills evenly. Fastify's limiter counts requests,
 * so a batch would pass as one write.
 */
export class WriteLimiter {
  /** `spent` is in sixty-thousandths of a write, so that a millisecond refills a whole number of them. */
  private readonly buckets = new LRUCache<string, { spent: number; atMs: number }>({
    maxSize: TRACKED_ACCOUNTS,
    sizeCalculation: () => 1,
  });

  constructor(
    private readonly perMinute: number,
    private readonly clock: Clock = () => Math.floor(performance.now()),
  ) {}

  /** Throws `rate_limited`, and takes nothing, unless there is room for all the writes. */
  take(account: string, writes: number): void {
    const { perMinute } = this;
    const rule = `An account may make ${perMinute} writes a minute with tokens`;
    if (writes > perMinute) throw new RateLimitError(`${rule}; send a smaller batch`, MINUTE_MS / 1000);
    const atMs = this.clock();
    const last = this.buckets.get(account);
    const owed = last ? Math.max(0, last.spent - (atMs - last.atMs) * perMinute) : 0;
    const spent = owed + writes * MINUTE_MS;
    const waitSeconds = Math.ceil((spent / perMinute - MINUTE_MS) / 1000);
    if (waitSeconds > 0) throw new RateLimitError(`${rule}; try again in ${waitSeconds} s`, waitSeconds);
    this.buckets.set(account, { spent, atMs });
  }
}
