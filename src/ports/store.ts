import type { AccountKey, Change, Position } from "../model/change.js";
import type { ErasedName } from "../model/erased-name.js";
import type { SortedIds } from "../model/id-window.js";
import type { PostId } from "../model/post-id.js";
import type { LinkKind } from "../model/relations.js";
import type { Backlog, Leases } from "./coordination.js";
import type { Monitoring } from "./monitoring.js";
import type { MovedMember } from "./notification-store.js";
import type {
  AccountRow,
  ErasureRow,
  LinkRow,
  LogMark,
  PostRow,
  Range,
  ReactionRow,
  RepostEntry,
  StoredPost,
  TallyRow,
} from "./rows.js";
import type { Head, WriteTransaction } from "./write-transaction.js";

/** The changes that were committed together. */
export interface Commit extends LogMark {
  timeMs: number;
  changes: Change[];
}

export interface KeptCommits {
  commits: Commit[];
  /** Whether a change past the position asked for has been trimmed. A gap does not show it: not every position has one. */
  lost: boolean;
}

export interface ChangeLog {
  head(): Promise<LogMark>;
  /** The latest values of the log's changes of these kinds, which outlive their trimming. */
  choices(): Promise<Pick<Head, "threshold" | "defaultPrivate">>;
  /** The next commits, in order. Undefined if the mark is not in the log: trimmed, or of a history now lost. */
  after(mark: LogMark, limit: number): Promise<Commit[] | undefined>;
  /** The commits that hold changes past a position, as far as they are still kept. None begins past `upTo`. */
  since(position: Position, limit: number, upTo?: Position): Promise<KeptCommits>;
  /**
   * Removes some of the commits older than `beforeMs`, never the last. One dated after `latestMs` was made under a
   * wrong clock, and goes with the next that was not. Resolves to whether there may be more.
   */
  trim(beforeMs: number, latestMs?: number): Promise<boolean>;
}

/** The links of one kind that point at an account, or away from it. */
export interface LinkList {
  kind: LinkKind;
  direction: "in" | "out";
}

/** A reader's relations (see model/relations.ts), and a position at which they held. */
export interface ReaderRelations {
  position: Position;
  sources: Uint32Array;
}

export interface AccountReader {
  byName(names: readonly string[]): Promise<AccountRow[]>;
  byKey(keys: readonly AccountKey[]): Promise<AccountRow[]>;
  /** The links of every kind that hold from one account to any of these. */
  linksTo(actor: AccountKey, targets: readonly AccountKey[]): Promise<LinkRow[]>;
  /** Those of the accounts that are on either end of any block. */
  withBlocks(accounts: readonly AccountKey[]): Promise<AccountKey[]>;
  links(account: AccountKey, list: LinkList, range: Range): Promise<[other: AccountKey, since: Position][]>;
  /** All the followers of accounts that are known to have few. One with none is left out. */
  followersOf(accounts: readonly AccountKey[]): Promise<[AccountKey, followers: Uint32Array][]>;
  sources(reader: AccountKey): Promise<ReaderRelations>;
}

export type Arrival = [id: PostId, position: Position];

export interface PostReader {
  /** A body of more than `mostBytes` is not read: its size stands in its place. See `unreadBytes`. */
  byId(ids: readonly PostId[], mostBytes?: number): Promise<PostRow[]>;
  idByAlias(author: AccountKey, alias: string): Promise<PostId | undefined>;
  aliases(ids: readonly PostId[]): Promise<[PostId, alias: string][]>;
  /** Up to `limit` of the newest live posts below an id that these sources carry; complete from the floor up. */
  newest(sources: Uint32Array, below: PostId, limit: number): Promise<SortedIds>;
  /** The next accounts after a key, in order, each with the newest live post that it carries. */
  heads(after: AccountKey, limit: number): Promise<[AccountKey, PostId | null][]>;
  /** The earliest live posts to reach these sources in a range of positions. One may come once per source. */
  arrivals(sources: Uint32Array, after: number, upTo: Position, limit: number): Promise<Arrival[]>;
  /** Those of these posts that a live post directly reposts or quotes. */
  reposted(ids: readonly PostId[]): Promise<PostId[]>;
  /** The first live posts that directly repost or quote these, by parent and then by order, of those past an order. */
  reposts(parents: readonly PostId[], after: number, limit: number): Promise<RepostEntry[]>;
  /** Some of the posts that are gone, and have reposts which are still counted. */
  stranding(limit: number): Promise<PostId[]>;
  /** The same two as `newest` and `arrivals`, for the direct replies to a post. */
  newestReplies(parent: PostId, below: PostId, limit: number): Promise<SortedIds>;
  replyArrivals(parent: PostId, after: number, upTo: Position, limit: number): Promise<Arrival[]>;
}

export type ReactorQuery = [post: PostId, author: AccountKey, kind: string, limit: number, upTo?: Position];

/** It leaves out reactions that were undone. */
export interface ReactionReader {
  tallies(posts: readonly PostId[]): Promise<TallyRow[]>;
  toPost(post: PostId, kind: string | undefined, range: Range): Promise<ReactionRow[]>;
  /** For each query, the first accounts to give that reaction by `upTo`, less those that have a block with the author. */
  reactors(queries: readonly ReactorQuery[]): Promise<AccountKey[][]>;
  /** The account's reactions, from the newest post down. */
  byAccount(account: AccountKey, limit: number): Promise<ReactionRow[]>;
  byAccountTo(pairs: readonly [account: AccountKey, post: PostId][]): Promise<ReactionRow[]>;
}

/** Some of what an erased account has left behind. */
export interface Remains {
  links: LinkRow[];
  /** Its own, and others' that it carries. */
  posts: PostId[];
  reactions: ReactionRow[];
  /** The posts that notified it. */
  mentions: PostId[];
}

export interface Erasures {
  /** Oldest first. `purged` keeps to those that are, or are not. */
  list(only?: { purged: boolean; limit?: number }): Promise<ErasureRow[]>;
  byAccount(accounts: readonly AccountKey[]): Promise<ErasureRow[]>;
  /** When each of these names was last erased, if ever. */
  timesOf(names: readonly string[]): Promise<(number | undefined)[]>;
  /** Up to `limit` rows of each kind, over all the accounts. It is empty only if none of them has anything left. */
  remains(accounts: readonly AccountKey[], limit: number): Promise<Map<AccountKey, Remains>>;
  dropMentions(mentions: readonly (readonly [account: AccountKey, post: PostId])[]): Promise<void>;
  markPurged(accounts: readonly AccountKey[]): Promise<void>;
  /**
   * Removes up to `limit` purged erasures, and with each the last copy of its name: those up to a position, and those
   * that have been trimmed from the log. Gives whether there were any.
   */
  forget(upTo: Position, limit: number): Promise<boolean>;
}

/** A stretch of one snapshot of the whole database. Whatever a row points at has come before it. */
export type DumpChunk = { names: ReadonlyMap<AccountKey, AccountRow> } & (
  | { accounts: AccountRow[] }
  | { links: LinkRow[] }
  | { posts: StoredPost[] }
  | { reactions: ReactionRow[] }
  | { erasedNames: ErasedName[] }
  | { notifications: MovedMember[] }
  | { defaultPrivate: true }
);

/** What a process reads to keep its view current. */
export type CatchUp = Pick<Store, "log" | "backlog" | "erasures">;

/** The truth. While it cannot be reached, calls reject quickly with `unavailable`. */
export interface Store {
  readonly log: ChangeLog;
  readonly accounts: AccountReader;
  readonly posts: PostReader;
  readonly reactions: ReactionReader;
  readonly erasures: Erasures;
  readonly backlog: Backlog;
  readonly leases: Leases;
  readonly monitoring: Monitoring;
  /** The same parts, for the catch-up alone, on a connection that other work cannot take. */
  readonly catchUp: CatchUp;
  /**
   * For the committer alone, which has connections of its own too. Resolves once what was saved has been synced to
   * disk. Nothing is kept if `work` rejects.
   */
  write<Result>(work: (transaction: WriteTransaction) => Promise<Result>): Promise<Result>;
  dump(): AsyncIterable<DumpChunk>;
  close(): Promise<void>;
}
