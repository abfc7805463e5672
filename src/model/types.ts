export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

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
  editedAt?: string;
}

export interface Account {
  id: string;
  followerCount: number;
  followingCount: number;
  /** How many posts the account carries, as author or as one of their `feeds`. */
  postCount: number;
  private: boolean;
  data?: Json;
}

export interface Page<Item> {
  items: Item[];
  /** The cursor of the older page. Only null means the end. */
  next: string | null;
  /** The cursor of whatever arrives after this read. */
  newer: string;
  /** On a page read with a `newer` cursor: whether further arrivals are waiting. */
  more?: boolean;
}

/** What one write of a batch did. A post or an edit also gives the post. */
export interface WriteResult {
  /** False when the write was a repeat, and there was nothing left to do. */
  changed: boolean;
  post?: Post;
}

/** Who is calling, where that is one account (a token) and not the application. */
export interface Actor {
  account: string;
  scope: "read" | "write";
  /** The accounts that it may name in a post's `feeds`. */
  feeds: readonly string[];
}
