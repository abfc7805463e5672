import type { Epoch, Job, Lane, Position, Settlement } from "../model/change.js";
import type { LogMark } from "./rows.js";

/** What a process must know before it can trust a shared cache, all from one snapshot. */
export interface BacklogSnapshot {
  mark: LogMark;
  database: string;
  /** Undefined when there is none, or the store has restarted or been restored since it began. */
  epoch: Epoch | undefined;
  /** Undefined when there is more than was asked for. */
  unsettled: { jobs: [job: Job, timeMs: number][]; pulled: Settlement["pulled"] } | undefined;
}

/** The part of the jobs that falls to one of `of` workers. */
export interface Share {
  index: number;
  of: number;
}

export type PositionRange = [first: Position, last: Position];

export interface StoredLetter {
  id: number;
  /** The job that is parked, unless the message named none. */
  position: Position | null;
  body: string;
  error: string;
  timeMs: number;
}

/** The jobs that no worker has applied to the shared cache. They are kept only while there is an epoch. */
export interface Backlog {
  snapshot(limit: number): Promise<BacklogSnapshot>;
  /**
   * Starts an epoch, with no jobs and nothing pulled; or, with no mark, ends the current one.
   * Does nothing if a valid epoch other than `replaces` has begun meanwhile.
   */
  renew(replaces: string | undefined, mark: string | undefined): Promise<void>;
  /** The oldest jobs written by `dueMs` that are not parked, and not in the range `except`. */
  due(lane: Lane, share: Share, dueMs: number, limit: number, except?: PositionRange): Promise<Job[]>;
  /** Logs the settlement, unless the epoch has ended. */
  settle(epoch: string, settlement: Settlement): Promise<void>;
  depth(): Promise<{ jobs: number; pulled: number; deadLetters: number }>;
  /** Lists a dead letter. Its job stays unsettled, so feeds stay exact. */
  park(letter: Omit<StoredLetter, "id">): Promise<void>;
  deadLetters(afterId: number, limit: number): Promise<StoredLetter[]>;
  /** Takes letters off the list, which makes their jobs due again. */
  unpark(ids: readonly number[]): Promise<void>;
}

/** Named claims that lapse by the store's clock. Each keeps a log position, which outlives its holders. */
export interface Leases {
  /** Takes or prolongs the lease, and gives its position; a new one starts at `start`. Undefined if it is taken. */
  hold(name: string, holder: string, ttlMs: number, start: number): Promise<number | undefined>;
  /** Resolves to false, and does nothing, if another holder has taken the lease. */
  advance(name: string, holder: string, position: Position): Promise<boolean>;
  release(name: string, holder: string): Promise<void>;
  /** The leases whose names start with the prefix, in the order of their names. */
  list(prefix: string): Promise<{ name: string; held: boolean; position: Position }[]>;
  remove(name: string): Promise<void>;
}
