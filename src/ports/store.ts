import type { AccountKey, Change } from "../model/change.js";
import type { SortedIds } from "../model/id-window.js";
import type { PostId } from "../model/post-id.js";
import type { Backlog, Leases } from "./coordination.js";

export interface AccountRow {
  key: AccountKey;
  name: string;
  followers: number;
  following: number;
  posts: number;
  /** JSON. Null if never set, and "null" once cleared, which an import must not undo. */
  data: string | null;
}

export interface PostRow {
  id: PostId;
  author: AccountKey;
  feeds: readonly AccountKey[];
  type: string | null;
  /** The log position at which it was posted; 0 if it was imported. */
  arrival: number;
  /** The post as users see it, in JSON. Null once deleted: the row stays, so that its id and alias stay taken. */
  json: string | null;
}

export interface StoredPost extends PostRow {
  /** The post's second name, unique per author: its `externalId` or import key. */
  alias: string | null;
  /** Recognises a repeat of the request that created it, even after an edit. */
  digest: string | null;
}

export interface FollowRow {
  follower: AccountKey;
  followee: AccountKey;
  /** The log position at which the follow began; 0 for a remembered unfollow. */
  since: number;
}

/** A place in the log. The stamp tells one history from another that reached the same position. */
export interface LogMark {
  position: number;
  stamp: string;
}

/** The changes that were committed together. */
export interface Commit extends LogMark {
  timeMs: number;
  changes: Change[];
}

export interface ChangeLog {
  head(): Promise<LogMark>;
  /** The next commits, in order. Undefined if the mark is not in the log: trimmed, or of a history now lost. */
  after(mark: LogMark, limit: number): Promise<Commit[] | undefined>;
  /** The commits that hold changes past a position, as far as they are still kept. */
  since(position: number, limit: number): Promise<Commit[]>;
  /** Removes some of the commits older than this, never the last. Resolves to whether there may be more. */
  trim(beforeMs: number): Promise<boolean>;
}

/** What a group of writes did. A row's `before` is undefined if it is new. */
export interface Delta {
  accounts: RowChange<AccountRow>[];
  posts: RowChange<StoredPost>[];
  follows: RowChange<FollowRow>[];
  changes: Change[];
  head: Head;
}

export interface RowChange<Row> {
  before: Row | undefined;
  after: Row;
}

/** The counters that a writer holds until it commits, which puts positions in commit order. */
export interface Head {
  position: number;
  lastAccount: AccountKey;
  timeMs: number;
}

/** Only one is open at a time, over all processes, so what it reads stays true until it commits. */
export interface WriteTransaction {
  readonly head: Head;
  accountsByName(names: readonly string[]): Promise<AccountRow[]>;
  accountsByKey(keys: readonly AccountKey[]): Promise<AccountRow[]>;
  postsById(ids: readonly PostId[]): Promise<StoredPost[]>;
  postsByAlias(aliases: readonly [author: AccountKey, alias: string][]): Promise<StoredPost[]>;
  follows(pairs: readonly [follower: AccountKey, followee: AccountKey][]): Promise<FollowRow[]>;
  /** The highest id taken in each of these milliseconds that has any. */
  lastIds(timesMs: readonly number[]): Promise<PostId[]>;
  save(delta: Delta): Promise<void>;
}

export type Direction = "followers" | "following";

/** Follows that began after one position and up to another, from the latest or the earliest. */
export interface FollowRange {
  after: number;
  upTo: number;
  order: "latest" | "earliest";
  limit: number;
}

export interface AccountReader {
  byName(names: readonly string[]): Promise<AccountRow[]>;
  byKey(keys: readonly AccountKey[]): Promise<AccountRow[]>;
  isFollowing(follower: AccountKey, followee: AccountKey): Promise<boolean>;
  follows(
    account: AccountKey,
    direction: Direction,
    range: FollowRange,
  ): Promise<[other: AccountKey, since: number][]>;
  /** The reader and all it follows, ascending, with the log position of the same snapshot. */
  sources(reader: AccountKey): Promise<{ position: number; sources: Uint32Array }>;
}

export interface PostReader {
  byId(ids: readonly PostId[]): Promise<PostRow[]>;
  idByAlias(author: AccountKey, alias: string): Promise<PostId | undefined>;
  /** Up to `limit` of the newest live posts below an id that these sources carry; complete from the floor up. */
  newest(sources: Uint32Array, below: PostId, limit: number): Promise<SortedIds>;
  /** The earliest live posts to reach these sources in a range of positions. One may come once per source. */
  arrivals(
    sources: Uint32Array,
    after: number,
    upTo: number,
    limit: number,
  ): Promise<[PostId, arrival: number][]>;
}

/** A stretch of one snapshot of the whole database. */
export type DumpChunk =
  | { accounts: { name: string; data: string }[] }
  | { follows: { follower: string; followee: string; since: number }[] }
  | { posts: { id: PostId; author: string; alias: string | null; json: string | null }[] };

/** The truth. While it cannot be reached, calls reject quickly with `unavailable`. */
export interface Store {
  readonly log: ChangeLog;
  readonly accounts: AccountReader;
  readonly posts: PostReader;
  readonly backlog: Backlog;
  readonly leases: Leases;
  /** Resolves once what was saved has been synced to disk. Nothing is kept if `work` rejects. */
  write<Result>(work: (transaction: WriteTransaction) => Promise<Result>): Promise<Result>;
  dump(): AsyncIterable<DumpChunk>;
  close(): Promise<void>;
}
