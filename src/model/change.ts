// The entries of the change log. They hold no content and no names, so erasure need not touch them.
// Post ids are strings, as they are stored as JSON.

import type { Route } from "./routing.js";

declare const MEANS: unique symbol;

/** The store's own number for an account. Never reused. */
export type AccountKey = number & { readonly [MEANS]?: "account" };

/** A change's number in the log. The type accepts any plain number, but not an `AccountKey`. */
export type Position = number & { readonly [MEANS]?: "position" };

/** An account that carries a post, with its follower count when the post was written. */
export interface Source {
  key: AccountKey;
  followers: number;
  pin?: Route;
}

/** The post that a new one answers, repeats, or repeats with words of its own. */
export interface Parent {
  as: "reply" | "repost" | "quote";
  id: string;
  author: AccountKey;
}

/** From `reader` to `source`, whichever the relation. */
interface LinkChange {
  reader: AccountKey;
  source: AccountKey;
}

interface ReactionChange {
  id: string;
  author: AccountKey;
  account: AccountKey;
  reaction: string;
}

/** A source with posts that were not pushed, and the newest of them. */
export type PulledHead = [source: AccountKey, head: string];

/** A stretch of time in which neither the store nor the cache has gone back on anything. */
export interface Epoch {
  /** Names the database, so that several can share one cache. 16 hex digits. */
  database: string;
  /** State from another epoch is a miss. 16 hex digits. */
  id: string;
  /** A cache that holds these has every write that was settled in this epoch. See `marksAfter`. */
  marks: readonly CacheMark[];
}

/** A random id that was left in the cache, with the position at which that was logged. */
export type CacheMark = [position: Position, id: string];

/** The mark that a pass of fan-out left behind its writes. The cache then held all marks up to `covers`. */
export interface Seal {
  id: string;
  covers: Position;
}

/** A new mark stands for those that it covers, so only those of passes that overlapped are ever kept together. */
export function marksAfter(
  marks: readonly CacheMark[],
  position: Position,
  { id, covers }: Seal,
): CacheMark[] {
  return [...marks.filter(([at]) => at > covers), [position, id]];
}

export type ChangeBody =
  /** The author is the first of the sources. */
  | { kind: "post.created"; id: string; sources: Source[]; parent?: Parent; notify?: AccountKey[] }
  | { kind: "post.edited"; id: string; carriers: AccountKey[] }
  | { kind: "post.deleted"; id: string; carriers: AccountKey[]; parent?: Parent }
  | ({ kind: "follow.created"; approved?: true } & LinkChange)
  | ({ kind: "follow.deleted" } & LinkChange)
  | ({ kind: "request.created" } & LinkChange)
  | ({ kind: "request.deleted" } & LinkChange)
  | ({ kind: "mute.created" } & LinkChange)
  | ({ kind: "mute.deleted" } & LinkChange)
  | ({ kind: "block.created" } & LinkChange)
  | ({ kind: "block.deleted" } & LinkChange)
  | ({ kind: "reaction.created" } & ReactionChange)
  | ({ kind: "reaction.deleted" } & ReactionChange)
  | { kind: "account.updated"; account: AccountKey; privacy?: true }
  | { kind: "account.erased"; account: AccountKey }
  /** One batch of an erasure: the posts whose content or counts it changed, and who lost a relation. */
  | {
      kind: "purged";
      posts: string[];
      readers: AccountKey[];
      /** For live streams: the posts that it deleted, each with its carriers other than the erased account. */
      buried?: [id: string, carriers: AccountKey[]][];
      /** Those of the readers that had followed the erased account. */
      followers?: AccountKey[];
    }
  /** One chunk of an import: whose relations or privacy changed, and who gained posts, which are left pulled. */
  | {
      kind: "imported";
      readers: AccountKey[];
      pulled: PulledHead[];
      accounts?: true;
      privacyOf?: AccountKey[];
      notifications?: true;
    }
  /** A worker applied these changes to the shared cache. */
  | ({ kind: "settled" } & Settlement)
  /** An operator set the threshold, or with null gave it back to the settings. */
  | { kind: "threshold"; value: number | null }
  /** Whether new accounts start private, on every process. */
  | { kind: "defaultPrivate"; value: boolean }
  /** Whatever the shared cache held before is void. It names the next epoch, if one begins. */
  | { kind: "epoch"; next?: Epoch };

export type Change<Kind = ChangeBody["kind"]> = Extract<ChangeBody, { kind: Kind }> & { position: Position };

const JOB_KINDS = [
  "post.created",
  "follow.created",
  "follow.deleted",
  "mute.created",
  "mute.deleted",
  "block.created",
  "block.deleted",
  "account.erased",
  "purged",
  "imported",
] as const;

/** A change that a worker has to apply to the inbox cache. Until then, readers allow for it themselves. */
export type Job = Change<(typeof JOB_KINDS)[number]>;

/**
 * A source's posts from `low` to `head` that had arrived by a position. With no `low` it is history, which reaches
 * down to the oldest post and is not worth pushing later.
 */
export type PulledRange = [source: AccountKey, head: string, position: Position, low: string | null];

export interface Settlement {
  positions: number[];
  pulled: PulledRange[];
  /** Ranges that have been pushed after all, down to a new head or, with none, entirely. */
  demoted?: [range: PulledRange, head: string | null][];
  /** There is one if a shared cache was written to. */
  seal?: Seal | undefined;
}

/** What a job leaves pulled if none of it is pushed. */
export function rangesOf(job: Job): PulledRange[] {
  if (job.kind === "post.created") return job.sources.map(({ key }) => [key, job.id, job.position, job.id]);
  return job.kind === "imported"
    ? job.pulled.map(([source, head]) => [source, head, job.position, null])
    : [];
}

export function isJob(change: Change): change is Job {
  return (JOB_KINDS as readonly string[]).includes(change.kind);
}

/** The readers whose cached state this job outdates. */
export function readersOf(job: Job): readonly AccountKey[] {
  switch (job.kind) {
    case "post.created":
      return [];
    case "imported":
    case "purged":
      return job.readers;
    case "account.erased":
      return [job.account];
    case "block.created":
    case "block.deleted":
      return [job.reader, job.source];
    default:
      return [job.reader];
  }
}

/** The accounts that the change makes private or public. */
export function privacyChangesIn(change: Change): readonly AccountKey[] {
  if (change.kind === "imported") return change.privacyOf ?? [];
  return change.kind === "account.updated" && change.privacy ? [change.account] : [];
}

/** About what a change takes on the heap. */
export function bytesOf(change: Change): number {
  let bytes = 160;
  if ("sources" in change) bytes += 64 * change.sources.length + 8 * (change.notify?.length ?? 0);
  if ("parent" in change) bytes += 96;
  if ("carriers" in change) bytes += 8 * change.carriers.length;
  if ("readers" in change) bytes += 8 * change.readers.length;
  if ("posts" in change) bytes += 48 * change.posts.length;
  if (change.kind === "purged") {
    for (const [, carriers] of change.buried ?? []) bytes += 144 + 8 * carriers.length;
    bytes += 8 * (change.followers?.length ?? 0);
  }
  if (change.kind === "imported") bytes += 112 * change.pulled.length + 8 * (change.privacyOf?.length ?? 0);
  return bytes;
}

/** Large fan-outs run in a lane of their own, so that they cannot hold up small ones. */
export type Lane = "light" | "heavy";

export const LANES: readonly Lane[] = ["light", "heavy"];

const HEAVY_FOLLOWERS = 2_000;

export function laneOf(job: Job): Lane {
  if (job.kind !== "post.created") return "readers" in job ? "heavy" : "light";
  return job.sources.reduce((sum, { followers }) => sum + followers, 0) > HEAVY_FOLLOWERS ? "heavy" : "light";
}

/** Work is partitioned by this, so that one author's follower list is cached by one worker. */
export function ownerOf(job: Job): AccountKey {
  if (job.kind === "post.created") return (job.sources[0] as Source).key;
  return readersOf(job)[0] ?? 0;
}
