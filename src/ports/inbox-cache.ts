import type { AccountKey, Epoch, Position, Seal } from "../model/change.js";
import type { SortedIds } from "../model/id-window.js";
import type { PostId } from "../model/post-id.js";

/** All that is cached for one reader. It is present or absent as a whole. */
export interface ReaderState {
  /** The log position at which `sources` was read; the inbox holds every post that had arrived by then. */
  readonly builtAt: Position;
  /** The reader and those it follows, mutes and blocks, ascending; see model/relations.ts. */
  readonly sources: Uint32Array;
  readonly inbox: SortedIds;
}

/** These posts go to each of these readers that has an inbox. */
export interface Push {
  readers: Uint32Array;
  ids: readonly PostId[];
}

/** A rebuild's hold on the empty inbox that it opened. */
export interface OpenInbox {
  /** Joins the state with what was pushed since. Does nothing if the inbox is no longer the one opened. */
  fill(state: ReaderState): Promise<void>;
}

/** The writes that one settlement answers for. */
export interface Pass extends Pick<Inboxes, "empty" | "push" | "drop"> {
  /** Comes once every write has ended. It rejects with `unavailable` if the cache has gone back on any of them. */
  seal(): Promise<Seal | undefined>;
}

/**
 * The inboxes of one epoch. The cache may lose any reader's state at any time, but never part of one.
 * While it is down or hung, calls reject quickly with `unavailable`.
 */
export interface Inboxes {
  /** True only when it is known, at no cost, that no reader has an inbox. */
  readonly empty: boolean;
  /**
   * The reader's filled state, whose idle time starts again. `depth` is how many of the newest ids are wanted:
   * the rest may be left out, under a floor raised to match. A `peek` leaves the idle time as it is.
   */
  read(reader: AccountKey, depth: number, peek?: boolean): Promise<ReaderState | undefined>;
  /** Replaces any state with an empty inbox that takes pushes and cannot be read yet. */
  open(reader: AccountKey): Promise<OpenInbox>;
  /** Ids may come out of order and twice. Resolves to the number of inboxes written, once all are. */
  push(deliveries: readonly Push[]): Promise<number>;
  /** Removes these readers' states, filled or not. May spare those built at `position` or later. */
  drop(readers: readonly AccountKey[], position: Position): Promise<void>;
  /** What is to be settled must be pushed and dropped through this. */
  pass(): Pass;
}

export interface InboxCache {
  /** Whether other processes see the same inboxes. If not, each process fans out for itself. */
  readonly shared: boolean;
  /** Leaves a new mark in the cache, for an epoch to begin with. */
  newMark(database: string): Promise<string>;
  /** Whether the cache has all of the epoch's marks. It says no only on the word of new connections. */
  holds(epoch: Epoch): Promise<boolean>;
  /** Rejects with `unavailable` unless the cache answers now. */
  check(): Promise<void>;
  /** Reads reject with `unavailable` where the cache lacks a mark. The caller keeps `epoch.marks` up with the log. */
  inboxes(epoch: Epoch): Inboxes;
  close(): Promise<void>;
}

export interface InboxLimits {
  /** The most ids that a read returns. */
  size: number;
  /** How long an inbox outlives its last read. Pushes do not prolong it. */
  ttlMs: number;
}
