import type { AccountId, DeadLetterOptions } from "./inputs.js";
import type { Decision, Route, Strategy } from "./routing.js";

export type Health = "up" | "down";

export interface Readiness {
  /** `degraded` still serves exact pages and takes writes, more slowly. `down` can do neither. */
  status: "ok" | "degraded" | "down";
  /** Only those that this deployment has. */
  dependencies: { database: Health; cache?: Health; queue?: Health };
}

/** The upper bounds of the latency buckets. One more bucket follows, for whatever took longer. */
export const LATENCY_BOUNDS_MS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 10_000];

export interface Latency {
  /** How many requests fell in each bucket of `LATENCY_BOUNDS_MS`; not cumulative. */
  buckets: number[];
  sumMs: number;
}

/** What a process has done since it started. Each only ever grows. */
export interface Counts {
  /** Counted once for each account that carries the post. */
  postsPushed: number;
  postsPulled: number;
  /** The same posts, by route and reason: `pull:celebrity`. */
  routed: Partial<Record<`${Route}:${Decision["reason"]}`, number>>;
  /** Pulled sources that went back to push, and had their last posts pushed. */
  demotions: number;
  /** Followers that a push was meant for, whether or not they had an inbox. */
  inboxesTried: number;
  /** One for each inbox written to, however many posts went in together. */
  inboxWrites: number;
  /** Follower lists read from the store. */
  followerScans: number;
  /** Reads that found their reader's inbox, and reads that had to build it. */
  inboxHits: number;
  rebuilds: number;
  /** Stretches of a page that the caches could not vouch for, and the store gave. */
  storeFallbacks: number;
  /** Posts that pages looked at, and posts loaded from the store, ahead of need or not. */
  postLookups: number;
  postLoads: number;
}

export interface Activity extends Counts {
  /** HTTP requests under /v1: timeline pages, other reads, and writes. Streams and operators' routes are left out. */
  latency: Record<"timeline" | "read" | "write", Latency>;
}

export interface ProcessStatus {
  /** New at each start. */
  id: string;
  host: string;
  pid: number;
  role: "server" | "worker" | "library";
  /** Whether it runs fan-out. */
  fansOut: boolean;
  startedAt: string;
  /** When these figures were taken: now for the process that answers, and every 2 s for a busy other. */
  reportedAt: string;
  effectiveThreshold: number;
  readsPerMinute: number;
  openStreams: number;
  activity: Activity;
}

export interface Backlog {
  /** Changes that are waiting. */
  depth: number;
  /** How long the oldest of them has waited. */
  lagSeconds: number;
}

export interface HeavyAuthor extends Decision {
  account: string;
  followers: number;
  postsPerMinute: number;
}

export interface RoutingStatus {
  strategy: Strategy;
  threshold: number;
  /** Whether an operator has stored the threshold, over the setting. */
  overridden: boolean;
  /** The lowest among the processes that fan out. Below `threshold` while fan-out is behind. */
  effectiveThreshold: number;
  lagObjectiveSeconds: number;
  /** Accounts with posts that readers have to pull. */
  pulledSources: number;
}

/** The whole deployment. While the database is down it holds only what the answering process knows by itself. */
export interface Status extends Readiness {
  at: string;
  backends: { database: "sqlite" | "postgres"; cache: "memory" | "redis"; queue?: "kafka" | "sqs" };
  /** Accounts ever made, erased ones too (0 means an empty database), and the position of the change log. */
  size: { accounts: number; changes: number };
  processes: ProcessStatus[];
  /** The sum over `processes`, which therefore falls when one of them leaves. */
  totals: Activity;
  lanes: Record<"light" | "heavy", Backlog>;
  /** The followers of the change log: `relay`, `notifications`, `webhooks` and `subscription:<name>`. */
  consumers: (Backlog & { name: string })[];
  deadLetters: number;
  routing: RoutingStatus;
  /** Of the accounts that have posted lately, those whose pushes would cost most, with the route of their next post. */
  heaviest: HeavyAuthor[];
}

export interface DeadLetter {
  id: number;
  /** The change whose fan-out is parked, unless the message named none. */
  position: number | null;
  body: string;
  error: string;
  time: string;
}

export interface VerifyOptions {
  /** Check these. Without it, every account is looked at, `limit` at a time. */
  accounts?: AccountId[];
  /** Check this many accounts, drawn at random. */
  sample?: number;
  /** The `next` of an earlier report. */
  cursor?: string;
  limit?: number;
  /** Drop the cached state that is wrong; the next read builds it again. */
  repair?: boolean;
}

export interface Mismatch {
  account: string;
  /** Whether its cached follows, mutes and blocks differ from the database's. */
  relations: boolean;
  /** The first few ids that the caches lack, and that they hold although no post has them. */
  missing: string[];
  unexpected: string[];
  repaired: boolean;
}

export interface VerifyReport {
  /** Accounts looked at, and those of them that had a cached timeline to compare. */
  accounts: number;
  compared: number;
  mismatches: Mismatch[];
  /** Null once there are no more accounts to look at. */
  next: string | null;
}

/** What an operator can do, through the library or, with the admin key, over HTTP. */
export interface OperatorApi {
  /** The whole deployment. It is cheap enough to ask for every second. */
  status(): Promise<Status>;
  /** Fixes the route of an account's posts, on every process, until `unpin`. */
  pin(account: AccountId, route: Route): Promise<void>;
  unpin(account: AccountId): Promise<void>;
  /** Stores a threshold that every process uses in place of its setting, until `resetThreshold`. */
  setThreshold(threshold: number): Promise<void>;
  resetThreshold(): Promise<void>;
  /** Stores whether new accounts start private, for every process. */
  setDefaultPrivate(defaultPrivate: boolean): Promise<void>;
  /** Builds a reader's inbox and loads its first page, ahead of its first read. */
  warm(account: AccountId): Promise<void>;
  /** The jobs that workers gave up on, oldest first. Feeds are exact without them. */
  deadLetters(options?: DeadLetterOptions): Promise<DeadLetter[]>;
  /** Hands these dead letters, or all, back to the workers. Resolves to how many there were. */
  replayDeadLetters(ids?: number[]): Promise<number>;
  /** Compares one batch of cached timelines with the database. Pass `next` as `cursor` for the following batch. */
  verify(options?: VerifyOptions): Promise<VerifyReport>;
}
