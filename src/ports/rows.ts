import type { AccountKey, Parent, Position, Source } from "../model/change.js";
import type { PostId } from "../model/post-id.js";
import type { LinkKind } from "../model/relations.js";
import type { Route } from "../model/routing.js";
import type { Visibility } from "../model/types.js";

/**
 * How far a name has come into use; it only rises. `unclaimed`: only others have named it. `claimed`: it has been set
 * up or imported, or follows somebody. `active`: a post has been made to it or by it.
 */
export const STANDING = { unclaimed: 0, claimed: 1, active: 2 } as const;

export interface AccountRow {
  key: AccountKey;
  /** Erasure replaces it with a random one, which frees it for a new account. */
  name: string;
  followers: number;
  following: number;
  posts: number;
  /** One of `STANDING`. */
  standing: number;
  /** JSON. Null if never set, and "null" once cleared, which an import must not undo. */
  data: string | null;
  private: boolean;
  /** Whether `private` was chosen, and is no longer the default that an import may replace. */
  privateSet: boolean;
  erased: boolean;
  /** The log position at which `data` or `private` was last written. */
  changed: Position;
  /** The route that an operator has fixed for its posts. */
  pin: Route | null;
}

export function newAccountRow(key: AccountKey, name: string, isPrivate: boolean): AccountRow {
  return {
    key,
    name,
    followers: 0,
    following: 0,
    posts: 0,
    standing: STANDING.unclaimed,
    data: null,
    private: isPrivate,
    privateSet: false,
    erased: false,
    pin: null,
    changed: 0,
  };
}

/** Whether the application has said if it is private, or has let it post as it is. */
export function isPrivacySettled({ privateSet, standing }: AccountRow): boolean {
  return privateSet || standing === STANDING.active;
}

export function sourceOf({ key, followers, pin }: AccountRow): Source {
  return pin ? { key, followers, pin } : { key, followers };
}

/** What decides who may see a post. None of it ever changes. */
export interface Audience {
  author: AccountKey;
  feeds: readonly AccountKey[];
  visibility: Visibility;
  /** With visibility "feeds": those of the feeds whose followers it is for, where that is not all of them. */
  closedTo?: readonly AccountKey[];
}

/** The author first, and each account once: the author may be among the feeds too. */
export function carriersOf({ author, feeds }: Pick<Audience, "author" | "feeds">): AccountKey[] {
  return feeds.length === 0 ? [author] : [author, ...feeds.filter((feed) => feed !== author)];
}

/** What a reply or repost descends from, copied when it is written so that reading it never walks the thread. */
export interface Thread {
  parent: Parent;
  /** The distinct audiences of its ancestors. A viewer has to be in them all. */
  audiences: Audience[];
  /** In a long chain: the ancestors whose own `audiences` hold the rest, so that no row copies more than a few. */
  above?: string[];
  /** For a reply to the author's own reply: the other account that the first of them answered. */
  addressee?: AccountKey;
  /** For a reply that was given to a repost with an audience of its own: that repost. */
  via?: string;
  /** For a repost: its original, and that one's, and so on. It goes when any of them does. */
  originals: string[];
  /** Greater than its parent's, whatever their ids. */
  order: number;
}

export interface PostRow extends Audience {
  id: PostId;
  type: string | null;
  /** The log position at which it was posted; 0 if it was imported. */
  arrival: Position;
  /** The log position at which its content was last written. */
  changed: Position;
  thread: Thread | null;
  /** The post as users see it, in JSON. Null once deleted: the row stays, so that its id and alias stay taken. */
  json: string | null;
}

/** The post that a reaction, a reply or a repost of this one is about: for a bare repost, its original. */
export function subjectOf({ id, thread }: PostRow): PostId {
  return thread?.parent.as === "repost" ? BigInt(thread.parent.id) : id;
}

/** The size of a body that `PostReader.byId` left unread, and gave as digits. Undefined for any other. */
export function unreadBytes(json: string): number | undefined {
  return json[0] === "{" ? undefined : Number(json);
}

export interface StoredPost extends PostRow {
  /** The post's second name, unique per author: its `externalId` or import key. */
  alias: string | null;
  /** Recognises a repeat of the request that created it, even after an edit. */
  digest: string | null;
}

/** A repost or a quote that is counted: from when it is made until it, or anything that it repeats, is gone. */
export interface RepostRow {
  original: PostId;
  /** Reposts that have the same share count once. See `shareOf`. */
  share: bigint;
  post: PostId;
  carriers: readonly AccountKey[];
}

/** A quote has a share of its own, under its id. All of one account's bare reposts have one, under its key negated. */
export function shareOf(id: PostId, author: AccountKey, as: Parent["as"]): bigint {
  return as === "quote" ? id : BigInt(-author);
}

/** Enough of a repost or a quote to tell whom it reaches. */
export interface RepostEntry extends Pick<Audience, "author" | "feeds"> {
  id: PostId;
  parent: PostId;
  /** Its `thread.order`, which is higher for each later one, whatever their ids. */
  order: number;
  /** Whether it has live reposts of its own. */
  reposted: boolean;
}

export interface LinkRow {
  actor: AccountKey;
  target: AccountKey;
  kind: LinkKind;
  /** The log position at which it began; 0 if it was undone. */
  since: Position;
}

export interface ReactionRow {
  account: AccountKey;
  post: PostId;
  kind: string;
  /** The post's. */
  author: AccountKey;
  /** The log position at which it was made; 0 if it was undone. */
  since: Position;
}

/** A post's totals, kept beside its reactions so that reading them costs the same however many there are. */
export interface TallyRow {
  post: PostId;
  replies: number;
  reposts: number;
  reactions: readonly [kind: string, count: number, first: AccountKey][];
  /** The position at which it last gained a kind. A kind is free text, which a read treats as it does an edit. */
  changed?: Position | undefined;
}

export function emptyTally(post: PostId): TallyRow {
  return { post, replies: 0, reposts: 0, reactions: [] };
}

export interface ErasureRow {
  account: AccountKey;
  name: string;
  position: Position;
  purged: boolean;
}

/** A place in the log. The stamp tells one history from another that reached the same position. */
export interface LogMark {
  position: Position;
  stamp: string;
}

/** What began after one position and up to another, from the latest or the earliest. */
export interface Range {
  after: number;
  upTo: Position;
  order: "latest" | "earliest";
  limit: number;
}
