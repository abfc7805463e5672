// What a run is made of. Few accounts and tiny limits, so that steps collide and every bound is reached.

import fc from "fast-check";
import type { Query } from "../support/audit.js";
import type { Viewer } from "../support/oracle.js";
import type { Point, When } from "../support/tap.js";
import type { NodeOptions } from "../support/world.js";
import {
  ACCOUNTS,
  type ListPlan,
  type ReadStep,
  type RowPlan,
  type Run,
  type Side,
  START_MS,
  type Step,
  type WritePlan,
} from "./plans.js";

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

const kind = constantFrom("like", "wow");
const viewer = weighted<Viewer>([1, constant(undefined)], [1, constant(null)], [4, reader]);

const postFields = {
  author: account,
  feeds: oneIn(4, some(account, 1, 2)),
  type: oneIn(2, type),
  externalId: oneIn(5, externalId),
  offsetMs: oneIn(3, constantFrom(0, 1, 2, -1, -1_000, -START_MS)),
  visibility: oneIn(5, constantFrom("public", "followers", "followers", "feeds")),
  parent: oneIn(
    3,
    record({ as: constantFrom("reply", "reply", "repost", "repost", "quote"), target: fc.nat(4) }),
  ),
};

const target = weighted<number | { author: string; externalId: string }>(
  [5, fc.nat(8)],
  [1, record({ author: account, externalId })],
);

const write = weighted<WritePlan>(
  [60, record({ op: constant("post"), ...postFields })],
  [10, record({ op: constant("editPost"), target })],
  [8, record({ op: constant("deletePost"), target })],
  [16, record({ op: constant("follow"), follower: reader, followee: account, ask: fc.boolean() })],
  [6, record({ op: constant("unfollow"), follower: reader, followee: account })],
  [3, record({ op: constantFrom("approve", "approve", "removeFollower"), account, follower: reader })],
  [8, record({ op: constantFrom("mute", "unmute", "block", "unblock"), account: reader, target: account })],
  [2, record({ op: constantFrom("block", "unblock"), account, target: reader })],
  [8, record({ op: constantFrom("react", "react", "unreact"), target: fc.nat(4), kind, account: reader })],
  [
    6,
    record({ op: constant("updateAccount"), account, private: constantFrom(true, true, false, undefined) }),
  ],
  [2, record({ op: constant("erase"), account })],
);

const row = weighted<RowPlan>(
  [6, record({ kind: constant("post"), ...postFields })],
  [
    4,
    record({
      kind: constantFrom("follow", "follow", "request", "unfollow"),
      follower: reader,
      followee: account,
    }),
  ],
  [2, record({ kind: constantFrom("mute", "unmute", "block", "unblock"), account: reader, target: account })],
  [
    2,
    record({
      kind: constantFrom("reaction", "unreaction"),
      target: fc.nat(4),
      reaction: kind,
      account: reader,
    }),
  ],
  [
    1,
    record({ kind: constant("account"), id: account, private: constant(true), data: constant("imported") }),
  ],
);

const list = weighted<ListPlan>(
  [12, record({ kind: constant("timeline"), account: reader })],
  [3, record({ kind: constant("posts"), account, viewer })],
  [1, record({ kind: constant("replies"), target: fc.nat(8), viewer })],
);

const query: fc.Arbitrary<Query> = record({
  limit: constantFrom(1, 2, 3, 7, 20),
  before: oneIn(
    8,
    constantFrom(0, 1, 2, 50).map((ms) => new Date(START_MS + ms).toISOString()),
  ),
  types: oneIn(8, some(type, 1, 2)),
  replies: oneIn(10, constant(false)),
  include: oneIn(3, constant<"reactions"[]>(["reactions"])),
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
  "pass.seal",
  "accounts.followersOf",
  "backlog.settle",
  "erasures.remains",
);
const rebuildPoint = constantFrom<Point>("inboxes.open", "accounts.sources", "posts.newest", "lease.fill");
const readPoint = constantFrom<Point>(
  "inboxes.read",
  "inboxes.read",
  "posts.byId",
  "posts.newest",
  "posts.arrivals",
  "accounts.byKey",
);

const simple = weighted<Step>(
  [30, record({ do: constant("write"), on, batches: some(some(write, 1, 3), 1, 2) })],
  [16, read],
  [3, record({ do: constant("import"), on, rows: some(row, 1, 5) })],
  [2, record({ do: constant("lookUp"), on, account, viewer })],
  [1, record({ do: constant("pin"), on, account, route: constantFrom("push", "pull", null) })],
  [1, record({ do: constant("setThreshold"), on, threshold: constantFrom(0, 1, 100, null) })],
  [3, record({ do: constantFrom("demote", "demote", "purgeOnce"), on })],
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

const homeOfAda = constant<ListPlan>({ kind: "timeline", account: "ada" });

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

const loss = weighted<WritePlan>(
  [2, record({ op: constant("block"), account, target: reader })],
  [2, record({ op: constant("updateAccount"), account, private: constant(true) })],
  [1, record({ op: constant("unfollow"), follower: reader, followee: account })],
);

/** The reader loses sight of an author, who then edits, while the read is loading posts. */
const raceLeak: fc.Arbitrary<Step> = record({
  do: constant("race"),
  backlog: constant(undefined),
  read: record({ do: constant("first"), on, list, query }),
  cold: constant(true),
  point: constantFrom("posts.newest", "posts.byId"),
  when: constant("before"),
  meanwhile: some(
    record({
      do: constant("write"),
      on,
      batches: fc.tuple(
        some(loss, 1, 2),
        some(record({ op: constant("editPost"), target: fc.nat(3) }), 1, 2),
      ),
    }),
    1,
    1,
  ),
  twice: constant(false),
});

const step = weighted<Step>(
  [30, simple],
  [3, record({ do: constant("token"), on, write, as: oneIn(8, account), feeds: some(account, 0, 4) })],
  [1, record({ do: constant("purge"), on })],
  [2, raceLeak],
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
  follows: some(fc.tuple(reader, account), 0, 6),
  steps: some(step, 0, 70),
});
