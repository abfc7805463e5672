export const LIMITS = {
  /** An account, an `externalId` or a `type`. */
  nameBytes: 256,
  textBytes: 65_536,
  dataBytes: 65_536,
  dataDepth: 32,
  feedsPerPost: 20,
  notifiedPerPost: 100,
  /** Different authors and audiences among the posts that a reply or repost descends from. */
  threadAudiences: 1_000,
  /** Quotes of quotes. */
  quoteDepth: 20,
  /** One account's bare reposts of one post, past which it can make no more without an `externalId`. */
  bareRepostsPerAccount: 100,
  reactionKindsPerPost: 100,
  /** Kinds of reaction that one account, with a token, may be the first to use on a post. */
  newKindsPerToken: 5,
  writesPerBatch: 1_000,
  defaultPageItems: 20,
  pageItems: 200,
  typesPerFilter: 50,
  /** Posts that one read looks at before it returns a short page. */
  scannedPosts: 10_000,
  /** The same in bytes of rows. A large body is not loaded for that, and does not count. */
  scannedBytes: 8 * 1024 * 1024,
  /** A page that would be larger is short. */
  pageBytes: 8 * 1024 * 1024,
  /** How far ahead a `createdAt` may be, and be taken as now. */
  clockSkewMs: 60_000,
  /** An HTTP request body, or one row of an import. */
  requestBytes: 4 * 1024 * 1024,
} as const;

/** The most items that a page looks at in one step of its scan. */
export const LARGEST_STEP = 1_000;

/** The upper bounds of the latency buckets. One more bucket follows, for whatever took longer. */
export const LATENCY_BOUNDS_MS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 10_000];
