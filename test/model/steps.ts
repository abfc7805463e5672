// What a run is made of. Few accounts and tiny limits, so that steps collide and every bound is reached.
import fc from "fast-check";
import type { Query } from "../support/audit.js";
import type { List } from "../support/oracle.js";
import type { Point, When } from "../support/tap.js";
import type { NodeOptions } from "../support/world.js";

export const ACCOUNTS = ["ada", "bob", "cy", "di", "tag:x"];

/** Two engines share the database. */
export type Side = 0 | 1;

export interface PostPlan {
  author: string;
  feeds: string[] | undefined;
  type: string | undefined;
  externalId: string | undefined;
  /** From the start of the run. */
  offsetMs: number | undefined;
}

/** `target` counts back from the latest post, or names an external id. */
export type WritePlan =
  | ({ op: "post" } & PostPlan)
  | { op: "editPost" | "deletePost"; target: number | { author: string; externalId: string } }
  | { op: "follow" | "unfollow"; follower: string; followee: string }
  | { op: "updateAccount"; account: string };

export type ReadStep =
  | { do: "walk" | "first"; on: Side; list: List; query: Query }
  | { do: "poll"; on: Side; list: List; query: Query }
  | { do: "resume"; on: Side; kept: number };

export type Step =
  | ReadStep
  /** The batches are sent at once, so they share a commit. */
  | { do: "write"; on: Side; batches: WritePlan[][] }
  | { do: "import"; on: Side; posts: PostPlan[]; follows: [string, string][] }
  | { do: "lookUp" | "evict"; on: Side; account: string }
  | { do: "tick"; ms: number }
  | { do: "trimLog" | "redeliver" | "release" | "settle" | "renewEpoch"; on: Side }
  | { do: "stall"; on: Side; point: Point; when: When }
  | { do: "fail"; on: Side; point: Point; when: When; outage: boolean }
  | { do: "restart"; on: Side; options: NodeOptions }
  | Race;

/** A read is held at one call while other steps run. */
export interface Race {
  do: "race";
  /** Written first, with fan-out stalled until the read is held. */
  backlog: WritePlan[] | undefined;
  read: ReadStep;
  cold: boolean;
  point: Point;
  when: When;
  meanwhile: Step[];
  /** Whether the same read is made again before the first is released. */
  twice: boolean;
  /** Whether the reading engine is kept from the log meanwhile. */
  lagging?: boolean;
}

export interface Run {
  options: [NodeOptions, NodeOptions];
  steps: Step[];
}

const { constant, constantFrom, record } = fc;

function weighted<Value>(...choices: [number, fc.Arbitrary<Value>][]): fc.Arbitrary<Value> {
  return fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
}

function oneIn<Value>(freq: number, arbitrary: fc.Arbitrary<Value>): fc.Arbitrary<Value | undefined> {
  return weighted<Value | undefined>([freq - 1, constant(undefined)], [1, arbitrary]);
}

const some = <Value>(item: fc.Arbitrary<Value>, minLength: number, maxLength: number) =>
  fc.array(item, { minLength, maxLength, size: "max" });

const account = constantFrom(...ACCOUNTS);
const reader = weighted([3, constant("ada")], [1, account]);
const on = weighted<Side>([2, constant(0)], [1, constant(1)]);
const when = constantFrom<When>("before", "after");
const externalId = constantFrom("x", "y", "z");
const type = constantFrom("photo", "note");

export const START_MS = Date.UTC(2024, 4, 1);

const postFields = {
  author: account,
  feeds: oneIn(4, some(account, 1, 2)),
  type: oneIn(2, type),
  externalId: oneIn(5, externalId),
  offsetMs: oneIn(3, constantFrom(0, 1, 2, -1, -1_000, -START_MS)),
};

const target = weighted<number | { author: string; externalId: string }>(
  [5, fc.nat(8)],
  [1, record({ author: account, externalId })],
);

const write = weighted<WritePlan>(
  [20, record({ op: constant("post"), ...postFields })],
  [4, record({ op: constant("editPost"), target })],
  [4, record({ op: constant("deletePost"), target })],
  [6, record({ op: constant("follow"), follower: reader, followee: account })],
  [3, record({ op: constant("unfollow"), follower: reader, followee: account })],
  [1, record({ op: constant("updateAccount"), account })],
);

const list = weighted<List>(
  [6, record({ kind: constant("timeline"), account: reader })],
  [1, record({ kind: constant("posts"), account })],
);

const query: fc.Arbitrary<Query> = record({
  limit: constantFrom(1, 2, 3, 7, 20),
  before: oneIn(
    8,
    constantFrom(0, 1, 2, 50).map((ms) => new Date(START_MS + ms).toISOString()),
  ),
  types: oneIn(8, some(type, 1, 2)),
});

const read = weighted<ReadStep>(
  [4, record({ do: constantFrom("walk", "first"), on, list, query })],
  [3, record({ do: constant("poll"), on, list, query })],
  [1, record({ do: constant("resume"), on, kept: fc.nat(20) })],
);

const options: fc.Arbitrary<NodeOptions> = record({
  strategy: constantFrom("hybrid", "push", "pull", "hybrid", "push"),
  threshold: constantFrom(1, 0, 2),
  inboxSize: constantFrom(50, 1, 2, 3, 8),
  inboxTtl: constant("1h"),
  inboxMemory: constantFrom("1MB", "1MB", "2KB"),
  postCacheMemory: constantFrom("1MB", "1MB", "1KB"),
  tailLimits: oneIn(
    3,
    record({
      jobs: constantFrom(100, 1, 4),
      waitingPerSource: constantFrom(1, 2),
      pulledSources: constantFrom(100, 1, 3),
    }),
  ),
});

const fanOutPoint = constantFrom<Point>(
  "inboxes.push",
  "inboxes.push",
  "inboxes.drop",
  "accounts.followersOf",
  "backlog.settle",
);
const rebuildPoint = constantFrom<Point>("inboxes.open", "accounts.sources", "posts.newest", "lease.fill");
const readPoint = constantFrom<Point>(
  "inboxes.read",
  "inboxes.read",
  "posts.byId",
  "posts.newest",
  "posts.arrivals",
);

const simple = weighted<Step>(
  [30, record({ do: constant("write"), on, batches: some(some(write, 1, 3), 1, 2) })],
  [16, read],
  [
    3,
    record({
      do: constant("import"),
      on,
      posts: some(record(postFields), 0, 3),
      follows: some(fc.tuple(reader, account), 0, 2),
    }),
  ],
  [2, record({ do: constant("lookUp"), on, account })],
  [2, record({ do: constant("evict"), on, account: reader })],
  [5, record({ do: constant("tick"), ms: constantFrom(1, 1, 1, 1_500, 7_200_000) })],
  [3, record({ do: constantFrom("trimLog", "redeliver", "redeliver", "renewEpoch"), on })],
  [3, record({ do: constant("stall"), on, point: fanOutPoint, when })],
  [3, record({ do: constant("release"), on })],
  [
    1,
    record({
      do: constant("fail"),
      on,
      point: fc.oneof(fanOutPoint, rebuildPoint, readPoint, constant("log.after")),
      when,
      outage: fc.boolean(),
    }),
  ],
);

const race = (point: fc.Arbitrary<Point>, cold: boolean): fc.Arbitrary<Step> =>
  record({
    do: constant("race"),
    backlog: oneIn(2, some(write, 1, 3)),
    twice: fc.boolean(),
    read,
    cold: constant(cold),
    point,
    when,
    meanwhile: some(simple, 1, 4),
  });

const homeOfAda = constant<List>({ kind: "timeline", account: "ada" });

/** A rebuild sees the other engine's writes in the store before its own engine has seen them in the log. */
const raceAhead: fc.Arbitrary<Step> = record({
  do: constant("race"),
  backlog: constant(undefined),
  read: record({
    do: constant("poll"),
    on: constant(0),
    list: homeOfAda,
    query: constant({ limit: 20 }),
  }),
  cold: constant(true),
  point: rebuildPoint,
  when: constant("before"),
  meanwhile: some(
    record({ do: constant("write"), on: constant(1), batches: some(some(write, 1, 3), 1, 1) }),
    1,
    2,
  ),
  twice: constant(false),
  lagging: constant(true),
});

/** Fan-out lands and settles between a read's fetch of the inbox and its merge. */
const raceOvertaken: fc.Arbitrary<Step> = record({
  do: constant("race"),
  backlog: some(write, 1, 3),
  read: record({ do: constant("walk"), on, list: homeOfAda, query }),
  cold: constant(false),
  point: constant("inboxes.read"),
  when: constant("after"),
  meanwhile: some(simple, 0, 1),
  twice: constant(false),
});

const step = weighted<Step>(
  [30, simple],
  [6, race(rebuildPoint, true)],
  [6, race(readPoint, false)],
  [2, raceAhead],
  [3, raceOvertaken],
  [2, race(constant("log.after"), false)],
  [2, record({ do: constant("settle"), on })],
  [1, record({ do: constant("restart"), on, options })],
);

export const runs: fc.Arbitrary<Run> = record({
  options: fc.tuple(options, options),
  steps: some(step, 0, 70),
});
