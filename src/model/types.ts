export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type Visibility = "public" | "followers" | "feeds";

export interface Post {
  id: string;
  author: string;
  /** ISO 8601 in UTC, to the millisecond. */
  createdAt: string;
  text?: string;
  data?: Json;
  type?: string;
  externalId?: string;
  /** The accounts besides the author that carry the post. */
  feeds?: string[];
  visibility?: Visibility;
  /** The accounts that were told of the post. */
  notify?: string[];
  replyTo?: string;
  repostOf?: string;
  editedAt?: string;
  /** The post that `repostOf` names. */
  original?: Post;
  /** With `include: ["reactions"]`: how many there are of each kind. */
  reactions?: Record<string, number>;
  replyCount?: number;
  repostCount?: number;
  /** With `include: ["reactions"]` and a viewer: the kinds that are the viewer's own. */
  viewerReactions?: string[];
}

/** What changes seldom of an account. To those who may not see a private account, `data` is left out. */
export interface Profile {
  id: string;
  private: boolean;
  data?: Json;
}

export interface Reaction {
  account: string;
  kind: string;
}

/** To those who may not see a private account, the counts are left out too. */
export interface Account extends Profile {
  followerCount?: number;
  followingCount?: number;
  /** How many posts the account carries, as author or as one of their `feeds`. */
  postCount?: number;
}

/** In one's own mutes and blocks, an account that has blocked one is its `id` alone. */
export type ShunnedAccount = Pick<Account, "id"> & Partial<Account>;

export interface Page<Item> {
  items: Item[];
  /** The cursor of the older page. Only null means the end. */
  next: string | null;
  /** The cursor of whatever arrives after this read. */
  newer: string;
  /** On a page read with a `newer` cursor: whether further arrivals are waiting. */
  more?: boolean;
}

export interface PostPage extends Page<Post> {
  /** With `include: ["authors"]`: the authors of the posts and of their originals, by id. */
  authors?: Record<string, Profile>;
}

export interface FollowState {
  following: boolean;
  /** The follow awaits the approval of a private account. */
  pending: boolean;
}

/** What one write of a batch did. A post or an edit also gives the post. */
export interface WriteResult {
  /** False when the write was a repeat, and there was nothing left to do. */
  changed: boolean;
  post?: Post;
  /** For a follow: it awaits approval. */
  pending?: boolean;
}

/** Who is calling, where that is one account (a token) and not the application. */
export interface Actor {
  account: string;
  scope: "read" | "write";
  /** The accounts that it may name in a post's `feeds`. */
  feeds: readonly string[];
  /** If the token says. */
  issuedAtMs?: number;
}

/** What is known of a post when it is ranked for one reader. A bare repost has its original's counts. */
export interface Signals {
  ageMs: number;
  reactions: number;
  replies: number;
  reposts: number;
  /** How often the reader has lately reacted to, replied to or reposted the author. */
  interactions: number;
}

/** `total` is (1 + `engagement` + `affinity`) × `recency` × `diversity`, unless the application has its own scorer. */
export interface Score {
  /** The post's place in ranked order, from 1. */
  rank: number;
  total: number;
  engagement: number;
  affinity: number;
  recency: number;
  diversity: number;
  /** Whose number `total` is. */
  scorer: "built_in" | "custom";
  signals: Signals;
}

export const EXPLANATION_REASONS = [
  ...(["own", "follows_author", "follows_feed"] as const),
  ...(["not_found", "deleted", "erased", "original_gone"] as const),
  ...(["blocked", "private_author", "followers_only", "feeds_only", "parent_hidden"] as const),
  ...(["not_followed", "muted", "reply_to_stranger"] as const),
] as const;

export interface Explanation {
  /** Whether the post is in the timeline. */
  visible: boolean;
  reason: (typeof EXPLANATION_REASONS)[number];
  /** The reason, as a sentence. */
  detail: string;
  /** For a visible post: whether fan-out wrote it to this reader's inbox, or a read fetches it. */
  route?: "pushed" | "pulled";
  /** `rebuild`: it was there when the inbox was built. `waiting`: no worker has come to it yet. */
  via?: "inbox" | "author_index" | "waiting" | "rebuild" | "database";
  /** For a post that a ranked first page would rank now. */
  score?: Score;
}
