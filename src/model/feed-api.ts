import type {
  AccountEdit,
  AccountId,
  FollowOptions,
  NewPost,
  PageOptions,
  PostEdit,
  PostOptions,
  PostPageOptions,
  PostRef,
  ReactionPageOptions,
  TokenRequest,
  ViewerOptions,
  Write,
} from "./inputs.js";
import type { LiveApi } from "./live.js";
import type { NotificationApi } from "./notifications.js";
import type { TimelineOptions, TimelinePage } from "./timeline.js";
import type {
  Account,
  Explanation,
  FollowState,
  Page,
  Post,
  PostPage,
  Reaction,
  ShunnedAccount,
  WriteResult,
} from "./types.js";

export interface CoreApi {
  /** Resolves once the post is on disk; from then on it is in every follower's timeline. */
  post(post: NewPost): Promise<Post>;
  getPost(post: PostRef, options?: PostOptions): Promise<Post & Pick<PostPage, "authors">>;
  editPost(post: PostRef, edit: PostEdit): Promise<Post>;
  deletePost(post: PostRef): Promise<void>;

  /** `pending` is true if the follow awaits a private account's approval. */
  follow(follower: AccountId, followee: AccountId, options?: FollowOptions): Promise<{ pending: boolean }>;
  /** Also withdraws a request. */
  unfollow(follower: AccountId, followee: AccountId): Promise<void>;
  isFollowing(follower: AccountId, followee: AccountId, options?: ViewerOptions): Promise<boolean>;
  /** Also tells whether a request is waiting. */
  getFollow(follower: AccountId, followee: AccountId, options?: ViewerOptions): Promise<FollowState>;
  approve(account: AccountId, follower: AccountId): Promise<void>;
  /** Also rejects a request. */
  removeFollower(account: AccountId, follower: AccountId): Promise<void>;
  mute(account: AccountId, target: AccountId): Promise<void>;
  unmute(account: AccountId, target: AccountId): Promise<void>;
  isMuting(account: AccountId, target: AccountId, options?: ViewerOptions): Promise<boolean>;
  block(account: AccountId, target: AccountId): Promise<void>;
  unblock(account: AccountId, target: AccountId): Promise<void>;
  isBlocking(account: AccountId, target: AccountId, options?: ViewerOptions): Promise<boolean>;

  react(post: PostRef, kind: string, account: AccountId): Promise<void>;
  unreact(post: PostRef, kind: string, account: AccountId): Promise<void>;

  /** Applies the writes in order, all or none. */
  batch(writes: Write[]): Promise<WriteResult[]>;

  /** The account's own posts and those carried by the accounts it follows, newest first. */
  timeline(account: AccountId, options?: TimelineOptions): Promise<TimelinePage>;
  /** Why a post is or is not in the account's timeline. */
  explain(account: AccountId, post: PostRef): Promise<Explanation>;
  /** The posts that the account carries, newest first. */
  posts(account: AccountId, options?: PostPageOptions): Promise<PostPage>;
  /** The direct replies to a post, newest first. */
  replies(post: PostRef, options?: PostPageOptions): Promise<PostPage>;
  reactions(post: PostRef, options?: ReactionPageOptions): Promise<Page<Reaction>>;
  followers(account: AccountId, options?: PageOptions): Promise<Page<Account>>;
  following(account: AccountId, options?: PageOptions): Promise<Page<Account>>;
  /** The accounts that are waiting for this one's approval. */
  requests(account: AccountId, options?: PageOptions): Promise<Page<Account>>;
  mutes(account: AccountId, options?: PageOptions): Promise<Page<ShunnedAccount>>;
  blocks(account: AccountId, options?: PageOptions): Promise<Page<ShunnedAccount>>;

  getAccount(account: AccountId, options?: ViewerOptions): Promise<Account>;
  updateAccount(account: AccountId, edit: AccountEdit): Promise<Account>;
  /** The account and its posts vanish at once; what it left is then purged in the background. */
  erase(account: AccountId): Promise<void>;

  /** A token with which one account can call the HTTP server. */
  createToken(request: TokenRequest): Promise<string>;
}

/** What the library and the HTTP client both offer. Each method rejects with a `FanlineError`. */
export interface FeedApi extends CoreApi, LiveApi, NotificationApi {}
