/** What the whole deployment is doing, each a minute. */
export interface Traffic {
  accounts: number;
  posts: number;
  /** The followers of those posts' sources, added up, celebrities aside. */
  followersReached: number;
  /** The share of followers that have an inbox. */
  activeShare: number;
  timelineReads: number;
}

/** In microseconds of CPU, for one kind of inbox. Only their proportions matter. */
export interface Costs {
  probe: number;
  write: number;
  pull: number;
}

/** Below this, pushing costs too little to be worth a thought. */
const WORTH_WEIGHING = 1_000_000;
/** One or two posts say nothing about a rate. This also keeps the pulled sources few, however little is read. */
const LOWEST_RATE = 2;

/**
 * The post rate at which pushing and pulling a source cost the same, after Silberstein et al., "Feeding Frenzy"
 * (2010). Pushing costs its rate times its followers, the active ones most; pulling costs its followers' reads.
 * Followers are on both sides, and cancel. A source is taken to post at the mean rate plus what it has been seen to.
 */
export function breakEvenRate(traffic: Traffic, { probe, write, pull }: Costs): number {
  if (traffic.followersReached < WORTH_WEIGHING) return Infinity;
  const affordablePosts = (traffic.timelineReads * pull) / (probe + traffic.activeShare * write);
  return LOWEST_RATE + Math.max(0, affordablePosts - traffic.posts) / Math.max(1, traffic.accounts);
}
