export type Visibility = "public" | "followers" | "feeds";

export interface Post {
  /** Unknown, for an imported post, until a page shows it. */
  id?: string;
  author: string;
  createdAt: string;
  text?: string;
  data?: unknown;
  type?: string;
  externalId?: string;
  feeds?: string[];
  visibility?: Visibility;
  notify?: string[];
  replyTo?: string;
  repostOf?: string;
  editedAt?: string;
  original?: Post;
  reactions?: Record<string, number>;
  replyCount?: number;
  repostCount?: number;
  viewerReactions?: string[];
}

export type Ref = string | { author: string; externalId: string };

export interface NewPost
  extends Pick<Post, "author" | "text" | "data" | "type" | "externalId" | "feeds" | "visibility" | "notify"> {
  createdAt?: string;
  replyTo?: Ref;
  repostOf?: Ref;
}

export type Write =
  | ({ op: "post" } & NewPost)
  | { op: "editPost"; post: Ref; text?: string | null; data?: unknown }
  | { op: "deletePost"; post: Ref }
  | { op: "follow"; follower: string; followee: string; ask?: boolean }
  | { op: "unfollow"; follower: string; followee: string }
  | { op: "approve" | "removeFollower"; account: string; follower: string }
  | { op: "mute" | "unmute" | "block" | "unblock"; account: string; target: string }
  | { op: "react" | "unreact"; post: Ref; kind: string; account: string }
  | { op: "updateAccount"; account: string; data?: unknown; private?: boolean }
  | { op: "erase"; account: string };

export type Row =
  | ({ kind: "post" } & NewPost)
  | { kind: "follow" | "unfollow" | "request"; follower: string; followee: string }
  | { kind: "mute" | "unmute" | "block" | "unblock"; account: string; target: string }
  | { kind: "reaction" | "unreaction"; post: Ref; reaction: string; account: string }
  | { kind: "account"; id: string; data?: unknown; private?: boolean };

export interface Result {
  changed: boolean;
  post?: Post;
  pending?: boolean;
}

/** Whoever holds a token. */
export interface Actor {
  account: string;
  scope: "read" | "write";
  feeds: string[];
  /** If it is there, the token is taken to be newer than any erasure. */
  issuedAtMs?: number;
}

/** An account; null for a visitor; or undefined for the application, reading with no rules. */
export type Viewer = string | null | undefined;

export const viewpointOf = (viewer: Viewer) => (viewer === undefined ? { unrestricted: true } : { viewer });

/** A home timeline, the posts that one account carries, or the replies to a post. */
export type List =
  | { kind: "timeline"; account: string }
  | { kind: "posts"; account: string; viewer?: Viewer }
  | { kind: "replies"; post: string; viewer?: Viewer };

export type AccountList = "followers" | "following" | "requests" | "mutes" | "blocks";

export class Refusal extends Error {
  constructor(readonly code: string) {
    super(`The write should be refused as ${code}`);
  }
}

export const compact = <Fields extends object>(fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Fields;
