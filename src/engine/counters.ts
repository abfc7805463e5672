import type { Decision, Route } from "../model/routing.js";

/** What this process has done since it started. */
export class Counters {
  /** Counted once for each account that carries the post. */
  postsPushed = 0;
  postsPulled = 0;
  /** The same posts, by route and reason: `pull:celebrity`. */
  routed: Partial<Record<`${Route}:${Decision["reason"]}`, number>> = {};
  /** Pulled sources that went back to push, and had their last posts pushed. */
  demotions = 0;
  /** Followers that a push was meant for, whether or not they had an inbox. */
  inboxesTried = 0;
  /** One for each inbox written to, however many posts went in together. */
  inboxWrites = 0;
  /** Follower lists read from the store. */
  followerScans = 0;
  inboxHits = 0;
  rebuilds = 0;
  /** Stretches of a page that the caches could not vouch for, and the store gave. */
  storeFallbacks = 0;
  /** Posts that pages looked at, and posts loaded from the store, ahead of need or not. */
  postLookups = 0;
  postLoads = 0;
}

export interface Stats extends Counters {
  /** Changes that fan-out has yet to apply. Pages do not depend on it. */
  unsettled: number;
}
