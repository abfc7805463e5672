import { type AccountKey, type Job, type Lane, readersOf, type Settlement } from "../../model/change.js";
import type { PostId } from "../../model/post-id.js";
import type { Inboxes } from "../../ports/inbox-cache.js";
import type { Context } from "../context.js";
import type { View } from "../log/view.js";
import { Courier, STRIDE } from "./courier.js";
import { route } from "./routing.js";

export const JOBS_PER_PASS: Record<Lane, number> = { light: 1_000, heavy: 100 };

interface Plan {
  /** Posts that wait for the same followers go to each in one write. */
  pushes: Map<AccountKey, { ids: PostId[]; followers: number }>;
  pulled: Settlement["pulled"];
  pushedPosts: number;
  pulledPosts: number;
}

function planRoutes({ settings }: Context, jobs: readonly Job[]): Plan {
  const plan: Plan = { pushes: new Map(), pulled: [], pushedPosts: 0, pulledPosts: 0 };
  for (const job of jobs) {
    if (job.kind === "imported") for (const head of job.pulled) plan.pulled.push([...head, job.position]);
    if (job.kind !== "post.created") continue;
    for (const { key, followers } of job.sources) {
      if (route(settings, followers) === "pull") {
        plan.pulled.push([key, job.id, job.position]);
        plan.pulledPosts++;
        continue;
      }
      const push = plan.pushes.get(key) ?? { ids: [], followers };
      push.ids.push(BigInt(job.id));
      push.followers = Math.max(push.followers, followers);
      plan.pushes.set(key, push);
      plan.pushedPosts++;
    }
  }
  return plan;
}

/**
 * Applies jobs to the inboxes, and gives what to record as settled. Doing it twice is harmless.
 * The view must have reached the jobs' positions, so that its follower lists are current to them.
 */
export async function deliver(
  context: Context,
  view: View,
  jobs: readonly Job[],
  signal: AbortSignal,
): Promise<Settlement> {
  const inboxes = view.inboxes as Inboxes;
  const positions = jobs.map(({ position }) => position);
  const latest = Math.max(...positions);
  const outdated = [...new Set(jobs.flatMap(readersOf))];
  for (let at = 0; at < outdated.length; at += STRIDE)
    await inboxes.drop(outdated.slice(at, at + STRIDE), latest);

  const { pushes, pulled, pushedPosts, pulledPosts } = planRoutes(context, jobs);
  const courier = new Courier(context, inboxes, signal);
  // An inbox that is opened from now on gets these posts from the store.
  for (const [source, { ids, followers }] of inboxes.empty ? [] : pushes) {
    await courier.send(Uint32Array.of(source), ids);
    if (followers > 0)
      for await (const readers of view.followers.walk(source)) await courier.send(readers, ids);
  }
  await courier.finish();
  context.counters.postsPushed += pushedPosts;
  context.counters.postsPulled += pulledPosts;
  return { positions, pulled };
}
