import type { PostId } from "../model/post-id.js";

export interface StoreGauges {
  /** Keys are given out from 1 up, so this is also how many accounts were ever made. */
  lastAccount: number;
  deadLetters: number;
  webhooks: number;
  oldestWebhookMs: number | undefined;
}

/** What the store keeps for operators. No call costs more as the database grows. */
export interface Monitoring {
  /** Replaces a process's report, which lapses by the store's clock. */
  report(process: string, body: string, ttlMs: number): Promise<void>;
  withdraw(process: string): Promise<void>;
  /** Those that have not lapsed. */
  reports(): Promise<string[]>;
  /** The time by the store's clock. */
  nowMs(): Promise<number>;
  /** Counts stop at 100,000. */
  gauges(): Promise<StoreGauges>;
  /** The newest live posts at or above an id. */
  postsFrom(id: PostId, limit: number): Promise<PostId[]>;
}
