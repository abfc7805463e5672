// The entries of the change log. They hold ids and no content; post ids are strings, as they are stored as JSON.

/** The store's own number for an account. Never reused. */
export type AccountKey = number;

/** An account that carries a post, with its follower count when the post was written. */
export interface Source {
  key: AccountKey;
  followers: number;
}

interface PostChange {
  id: string;
  author: string;
  externalId?: string;
}

interface FollowChange {
  follower: string;
  followee: string;
  reader: AccountKey;
  source: AccountKey;
}

/** A source with posts that were not pushed, and the newest of them. */
export type PulledHead = [source: AccountKey, head: string];

export type ChangeBody =
  | ({ kind: "post.created"; sources: Source[] } & PostChange)
  | ({ kind: "post.edited" } & PostChange)
  | ({ kind: "post.deleted" } & PostChange)
  | ({ kind: "follow.created" } & FollowChange)
  | ({ kind: "follow.deleted" } & FollowChange)
  | { kind: "account.updated"; account: string }
  /** One chunk of an import: whose follows changed, and who gained posts, which are left pulled. */
  | { kind: "imported"; readers: AccountKey[]; pulled: PulledHead[] }
  /** A worker applied these changes to the shared cache. */
  | ({ kind: "settled" } & Settlement)
  /** Whatever the shared cache held before is void. */
  | { kind: "epoch" };

export type Change<Kind = ChangeBody["kind"]> = Extract<ChangeBody, { kind: Kind }> & { position: number };

/** A change that a worker has to apply to the inbox cache. Until then, readers allow for it themselves. */
export type Job = Change<"post.created" | "follow.created" | "follow.deleted" | "imported">;

export interface Settlement {
  positions: number[];
  /** What was left pulled, with the position of the latest change that caused it. */
  pulled: [...PulledHead, position: number][];
}

export function isJob(change: Change): change is Job {
  const { kind } = change;
  return (
    kind === "post.created" || kind === "follow.created" || kind === "follow.deleted" || kind === "imported"
  );
}

/** The readers whose cached state this job outdates. */
export function readersOf(job: Job): readonly AccountKey[] {
  if (job.kind === "post.created") return [];
  return job.kind === "imported" ? job.readers : [job.reader];
}

/** Large fan-outs run in a lane of their own, so that they cannot hold up small ones. */
export type Lane = "light" | "heavy";

export const LANES: readonly Lane[] = ["light", "heavy"];

const HEAVY_FOLLOWERS = 2_000;

export function laneOf(job: Job): Lane {
  if (job.kind !== "post.created") return job.kind === "imported" ? "heavy" : "light";
  return job.sources.reduce((sum, { followers }) => sum + followers, 0) > HEAVY_FOLLOWERS ? "heavy" : "light";
}

/** Work is partitioned by this, so that one author's follower list is cached by one worker. */
export function ownerOf(job: Job): AccountKey {
  if (job.kind === "post.created") return (job.sources[0] as Source).key;
  return job.kind === "imported" ? 0 : job.reader;
}
