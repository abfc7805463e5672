import type { Counts } from "../../model/status.js";

/** What this process has done since it started. */
export class Counters implements Counts {
  postsPushed = 0;
  postsPulled = 0;
  routed: Counts["routed"] = {};
  demotions = 0;
  inboxesTried = 0;
  inboxWrites = 0;
  followerScans = 0;
  inboxHits = 0;
  rebuilds = 0;
  storeFallbacks = 0;
  postLookups = 0;
  postLoads = 0;
}

export interface Stats extends Counters {
  /** Changes that fan-out has yet to apply. Pages do not depend on it. */
  unsettled: number;
}
