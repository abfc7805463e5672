import {
  type AccountKey,
  type Job,
  type Lane,
  rangesOf,
  readersOf,
  type Settlement,
  type Source,
} from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { Decision } from "../../../model/routing.js";
import type { Counts } from "../../../model/status.js";
import type { Inboxes } from "../../../ports/inbox-cache.js";
import type { View } from "../../core/log/view.js";
import type { Parts } from "../../core/parts.js";
import type { DeliveryState } from "../inboxes/state.js";
import type { Router } from "../routing/router.js";
import { Courier, STRIDE } from "./courier.js";
import { followersIn } from "./follower-lists.js";

export type FanoutParts = Pick<Parts, "store" | "counters" | "clock"> & { router: Router };

export const JOBS_PER_PASS: Record<Lane, number> = { light: 1_000, heavy: 100 };

/** Followers whose lists are loaded in one query, and sources routed under one look at the lag. */
const FOLLOWERS_PER_GROUP = 10_000;

/** A source's waiting posts, which go to each follower in one write. */
interface Burst extends Source {
  ids: PostId[];
  ranges: Settlement["pulled"];
}

function burstsOf(jobs: readonly Job[]): Burst[] {
  const bursts = new Map<AccountKey, Burst>();
  for (const job of jobs) {
    if (job.kind !== "post.created") continue;
    for (const source of job.sources) {
      const { ids = [], ranges = [], followers = 0 } = bursts.get(source.key) ?? {};
      ids.push(BigInt(job.id));
      ranges.push([source.key, job.id, job.position, job.id]);
      bursts.set(source.key, { ...source, followers: Math.max(followers, source.followers), ids, ranges });
    }
  }
  return [...bursts.values()];
}

function* groupsOf(bursts: readonly Burst[]): Iterable<Burst[]> {
  for (let start = 0; start < bursts.length; ) {
    let end = start;
    for (let followers = 0; end < bursts.length && followers < FOLLOWERS_PER_GROUP; end++) {
      followers += (bursts[end] as Burst).followers;
    }
    yield bursts.slice(start, end);
    start = end;
  }
}

function count(counters: Counts, { route, reason }: Decision, posts: number): void {
  counters[route === "push" ? "postsPushed" : "postsPulled"] += posts;
  counters.routed[`${route}:${reason}`] = (counters.routed[`${route}:${reason}`] ?? 0) + posts;
}

/**
 * Applies jobs, oldest first, to the inboxes, and gives what to record as settled. Doing it twice is harmless.
 * The view must have reached the jobs' positions, so that its follower lists are current to them.
 */
export async function deliver(
  { router, counters, clock }: FanoutParts,
  view: View,
  state: DeliveryState,
  jobs: readonly Job[],
  signal: AbortSignal,
): Promise<Settlement> {
  const pass = (state.inboxes as Inboxes).pass();
  const positions = jobs.map(({ position }) => position);
  const outdated = [...new Set(jobs.flatMap(readersOf))];
  for (let at = 0; at < outdated.length; at += STRIDE) {
    await pass.drop(outdated.slice(at, at + STRIDE), positions.at(-1) as number);
  }

  const oldestMs = state.tail.timeOf(jobs[0] as Job);
  const pulled = jobs.flatMap((job) => (job.kind === "imported" ? rangesOf(job) : []));
  const decided: [Decision, number][] = [];
  const courier = new Courier(counters, pass, signal);
  // Routed a group at a time, so that a pass which falls behind leaves the rest pulled.
  for (const group of groupsOf(burstsOf(jobs))) {
    router.sawLag(view.threshold, oldestMs === undefined ? 0 : clock() - oldestMs);
    const policy = router.policy(view.threshold);
    const pushed = group.filter((burst) => {
      const decision = router.decide(policy, burst, state.tail.pulled.isOpen(burst.key));
      decided.push([decision, burst.ids.length]);
      if (decision.route === "pull") pulled.push(...burst.ranges);
      return decision.route === "push";
    });
    if (!pass.empty) await followersIn(view).prefetch(pushed);
    for (const { key, followers, ids } of pushed) await courier.sendFrom(view, key, followers, ids);
  }
  await courier.finish();
  const seal = await pass.seal();
  for (const [decision, posts] of decided) count(counters, decision, posts);
  return { positions, pulled, seal };
}
