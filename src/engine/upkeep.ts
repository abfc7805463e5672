import { LIMITS } from "../model/limits.js";
import { firstIdAt, timeOf } from "../model/post-id.js";
import type { Background } from "./core/background.js";
import type { Committer } from "./core/commit/committer.js";
import type { LogFollower } from "./core/log/log-follower.js";
import type { Context } from "./core/parts.js";
import { startLocalFanout } from "./delivery/fanout/local-fanout.js";
import { startSharedFanout } from "./delivery/fanout/shared-fanout.js";
import { startEpochKeeper } from "./delivery/inboxes/epoch-keeper.js";
import { easeThreshold } from "./delivery/routing/easing.js";
import { startPurger } from "./features/erasure/purger.js";
import { startRelay } from "./features/events/relay.js";
import { strandOperation } from "./features/posts/reposts.js";

/** How soon an idle process starts on other processes' writes. Reads never wait for this: each looks for itself. */
const POLL_MS = 100;
const EASE_EVERY_MS = 1_000;
const TIDY_EVERY_MS = 60_000;
const STRANDED_POLL_MS = 500;
const STRANDINGS_PER_STEP = 200;
const NAMED_POSTS = 20;
/** How many times what a process holds in its tail may wait in the store. */
const BACKLOG_FACTOR = 5;

/** With no workers, or no cache, jobs would pile up for ever. Ending the epoch voids them all, and the cache. */
async function boundBacklog({ store, tailLimits, logger }: Context): Promise<false> {
  const { jobs, pulled } = await store.backlog.depth();
  if (jobs <= BACKLOG_FACTOR * tailLimits.jobs && pulled <= tailLimits.pulledSources) return false;
  await store.backlog.renew((await store.backlog.snapshot(0)).epoch?.id, undefined);
  logger.warn({ jobs, pulled }, "the backlog passed its bound, so the cache starts cold");
  return false;
}

/** A post's time is part of its id, so one made under a wrong clock stays on top until somebody deletes it. */
async function reportFuturePosts({ store, clock, logger }: Context): Promise<false> {
  const ids = await store.monitoring.postsFrom(
    firstIdAt(Math.floor(clock()) + LIMITS.clockSkewMs),
    NAMED_POSTS,
  );
  if (ids[0] === undefined) return false;
  logger.error(
    { posts: ids.map(String), latest: new Date(timeOf(ids[0])).toISOString() },
    "posts are dated in the future, so this clock is behind or one was ahead",
  );
  return false;
}

/** Goes on with the reposts that were too many for the commit in which their original went. */
async function uncountStranded({ store }: Context, committer: Committer): Promise<boolean> {
  const posts = await store.posts.stranding(STRANDINGS_PER_STEP);
  if (posts.length > 0) await committer.commit(strandOperation(posts));
  return posts.length > 0;
}

/** Starts all that this process does by itself, which depends on its cache, its queue and whether it is a worker. */
export function startUpkeep(
  context: Context,
  log: LogFollower,
  committer: Committer,
  background: Background,
): void {
  const { store, cache, queue, clock, retentionClock = clock, settings } = context;
  background.run({ name: "following the log", restMs: POLL_MS, step: () => log.catchUp().then(() => false) });
  background.run({ name: "bounding the backlog", restMs: TIDY_EVERY_MS, step: () => boundBacklog(context) });
  background.run({
    name: "checking the clock",
    restMs: TIDY_EVERY_MS,
    step: () => reportFuturePosts(context),
  });
  background.run({
    name: "easing the threshold",
    restMs: EASE_EVERY_MS,
    step: () => easeThreshold(context, log.view),
  });
  if (cache.shared) startEpochKeeper(context, log, background);
  else startLocalFanout(context, log, background);
  if (!settings.worker) return;

  const trim = (): Promise<boolean> =>
    log
      .catchUp()
      .then(() => store.log.trim(retentionClock() - settings.logRetention, clock() + LIMITS.clockSkewMs));
  background.run({ name: "trimming the log", restMs: TIDY_EVERY_MS, step: trim });
  startPurger(context, committer, background);
  background.run({
    name: "uncounting reposts",
    restMs: STRANDED_POLL_MS,
    step: () => uncountStranded(context, committer),
  });
  if (cache.shared) startSharedFanout(context, log, background);
  if (queue) {
    const relay = startRelay(context, log, queue);
    background.onStop(() => relay.stop());
  }
}
