import type {
  AccountEdit,
  AccountId,
  NewPost,
  PageOptions,
  PostEdit,
  PostPageOptions,
  PostRef,
  TokenRequest,
  Write,
} from "./inputs.js";
import type { Account, Page, Post, WriteResult } from "./types.js";

/** What the library and the HTTP client both offer. Each method rejects with a `FanlineError`. */
export interface FeedApi {
  /** Resolves once the post is on disk; from then on it is in every follower's timeline. */
  post(post: NewPost): Promise<Post>;
  getPost(post: PostRef): Promise<Post>;
  editPost(post: PostRef, edit: PostEdit): Promise<Post>;
  deletePost(post: PostRef): Promise<void>;

  follow(follower: AccountId, followee: AccountId): Promise<void>;
  unfollow(follower: AccountId, followee: AccountId): Promise<void>;
  isFollowing(follower: AccountId, followee: AccountId): Promise<boolean>;

  /** Applies the writes in order, all or none. */
  batch(writes: Write[]): Promise<WriteResult[]>;

  /** The account's own posts and those carried by the accounts it follows, newest first. */
  timeline(account: AccountId, options?: PostPageOptions): Promise<Page<Post>>;
  /** The posts that the account carries, newest first. */
  posts(account: AccountId, options?: PostPageOptions): Promise<Page<Post>>;
  followers(account: AccountId, options?: PageOptions): Promise<Page<Account>>;
  following(account: AccountId, options?: PageOptions): Promise<Page<Account>>;

  getAccount(account: AccountId): Promise<Account>;
  updateAccount(account: AccountId, edit: AccountEdit): Promise<Account>;

  /** A token with which one account can call the HTTP server. */
  createToken(request: TokenRequest): Promise<string>;
}
