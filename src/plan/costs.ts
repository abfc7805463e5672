export const PARTS = ["server", "worker", "redis", "postgres"] as const;

export type Part = (typeof PARTS)[number];

/** Microseconds of CPU in each part that has a share in the work. */
export type Cpu = Partial<Record<Part, number>>;

export interface UnitCosts {
  machine: string;
  cpu: {
    /** A first page from an inbox, with its posts in the server's cache. */
    read: Cpu;
    /** What a read costs on top when none of its posts is cached. */
    uncachedPage: Cpu;
    /** What a read costs on top when it has to build the inbox, for each account followed. */
    rebuiltFollow: Cpu;
    /** Storing and settling a post, with one server and one worker tailing the log. */
    post: Cpu;
    /** A post's cost for each further process that tails the log. A worker pays as a server does. */
    tail: Cpu;
    /** For each follower of a pushed post: loading it from the store, and trying its inbox. */
    follower: Cpu;
    /** On top of that, for each follower who has one. */
    delivery: Cpu;
  };
  /** The most that the writers' lock lets through, in batches. */
  orderedPostsPerSecond: number;
  redisBytes: { inbox: number; packedId: number; note: number };
  /** With indexes. */
  postgresBytes: { account: number; follow: number; post: number; loggedPost: number };
}
