import { LIMITS } from "../../../model/limits.js";
import { firstIdAt, timeOf } from "../../../model/post-id.js";
import type { Background } from "../background.js";
import type { Parts } from "../parts.js";
import type { LogFollower } from "./log-follower.js";

/** How soon an idle process starts on other processes' writes. Reads never wait for this: each looks for itself. */
const POLL_MS = 100;
const TIDY_EVERY_MS = 60_000;
const NAMED_POSTS = 20;

/** A post's time is part of its id, so one made under a wrong clock stays on top until somebody deletes it. */
async function reportFuturePosts({
  store,
  clock,
  logger,
}: Pick<Parts, "store" | "clock" | "logger">): Promise<false> {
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

export function startLogUpkeep(
  parts: Pick<Parts, "store" | "clock" | "retentionClock" | "logger" | "settings">,
  log: LogFollower,
  background: Background,
): void {
  const { store, clock, retentionClock = clock, settings } = parts;
  async function trim(): Promise<boolean> {
    await log.catchUp();
    return store.log.trim(retentionClock() - settings.logRetention, clock() + LIMITS.clockSkewMs);
  }
  background.run({ name: "following the log", restMs: POLL_MS, step: () => log.catchUp().then(() => false) });
  background.run({ name: "checking the clock", restMs: TIDY_EVERY_MS, step: () => reportFuturePosts(parts) });
  if (settings.worker) background.run({ name: "trimming the log", restMs: TIDY_EVERY_MS, step: trim });
}
