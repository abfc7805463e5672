// What a server's parent and its children ask of each other.
import type { Usage } from "../../http/meter/gossip.js";
import type { Family } from "../../metrics/families.js";
import type { Scrape } from "../../metrics/scrape.js";
import type { Settings } from "../../settings/definitions.js";

/** A `RateLimitError`, as it crosses between processes. */
export interface Refusal {
  detail: string;
  retryAfterSeconds: number;
}

export type ParentCalls = {
  /** They hold secrets, so they are never put on a command line. */
  settings(): Settings;
  listening(url: string): void;
  failed(description: string): void;
  takeWrites(account: string, writes: number): Refusal | undefined;
  takeStream(account: string): boolean;
  freeStream(account: string): void;
  used(batch: Usage[]): void;
  scrape(): Promise<Scrape>;
};

export type ChildCalls = {
  usedElsewhere(sender: number, batch: Usage[]): void;
  metrics(): Promise<Family[]>;
  stop(): void;
};
