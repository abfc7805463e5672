import type { AccountKey, Change, Position } from "../model/change.js";
import type { ErasedName } from "../model/erased-name.js";
import type { PostId } from "../model/post-id.js";
import type { MemberKey, NotificationTransaction } from "./notification-store.js";
import type {
  AccountRow,
  ErasureRow,
  LinkRow,
  ReactionRow,
  RepostRow,
  StoredPost,
  TallyRow,
} from "./rows.js";

/** `before` is undefined for a new row, and `after` for one that is removed. */
export interface RowChange<Row> {
  before: Row | undefined;
  after: Row | undefined;
}

/** A post that is gone, and whether some of its reposts are still waiting to be uncounted. */
export interface Stranding {
  post: PostId;
  waiting: boolean;
}

/** What a group of writes did. */
export interface Delta {
  accounts: RowChange<AccountRow>[];
  posts: RowChange<StoredPost>[];
  links: RowChange<LinkRow>[];
  reactions: RowChange<ReactionRow>[];
  tallies: RowChange<TallyRow>[];
  reposts: RowChange<RepostRow>[];
  strandings: Stranding[];
  erasures: ErasureRow[];
  /** Each replaces any with its hash. */
  erasedNames: ErasedName[];
  mentions: [account: AccountKey, post: PostId][];
  changes: Change[];
  head: Head;
}

/** The counters that a writer holds until it commits, which puts positions in commit order. */
export interface Head {
  position: Position;
  lastAccount: AccountKey;
  timeMs: number;
  /** Set by an operator, over every process's own setting. */
  threshold: number | null;
  /** Whether new accounts start private. */
  defaultPrivate: boolean;
}

/** Only one is open at a time, over all processes, so what it reads stays true until it commits. */
export interface WriteTransaction {
  readonly head: Head;
  accountsByName(names: readonly string[]): Promise<AccountRow[]>;
  accountsByKey(keys: readonly AccountKey[]): Promise<AccountRow[]>;
  /** Those of these names, and of these hashes of names, that have ever been erased. */
  erasedNames(names: readonly string[], hashes: readonly string[]): Promise<ErasedName[]>;
  postsById(ids: readonly PostId[]): Promise<StoredPost[]>;
  postsByAlias(aliases: readonly [author: AccountKey, alias: string][]): Promise<StoredPost[]>;
  /** The links of every kind from the one to the other. */
  links(pairs: readonly [actor: AccountKey, target: AccountKey][]): Promise<LinkRow[]>;
  /** The marks of these accounts' early followers. */
  earlyFollows(targets: readonly AccountKey[]): Promise<LinkRow[]>;
  reposts(keys: readonly [original: PostId, share: bigint, post: PostId][]): Promise<RepostRow[]>;
  /** The oldest of each share, up to `limit` of each. */
  repostsByShare(shares: readonly [original: PostId, share: bigint][], limit: number): Promise<RepostRow[]>;
  repostsOf(originals: readonly PostId[], limit: number): Promise<RepostRow[]>;
  reactions(keys: readonly [account: AccountKey, post: PostId, kind: string][]): Promise<ReactionRow[]>;
  tallies(posts: readonly PostId[]): Promise<TallyRow[]>;
  /** Those of these causes that are among their recipients' notifications. */
  notified(causes: readonly MemberKey[]): Promise<MemberKey[]>;
  /** The highest id taken in each of these milliseconds that has any. */
  lastIds(timesMs: readonly number[]): Promise<PostId[]>;
  /** Extends this transaction to notifications, for an import. */
  notifications(): Promise<NotificationTransaction>;
  save(delta: Delta): Promise<void>;
}
