import type { Settings } from "./definitions.js";

/** Each cache's claim on `cacheMemory`. They add up to 96, so by default, with inboxes, one is 8 MB. */
const WEIGHTS = {
  inboxes: 32,
  posts: 16,
  sourceIndexes: 9,
  unreadGroups: 2,
  followerLists: 8,
  tallies: 4,
  recentReactions: 3,
  tokens: 3,
  relations: 1,
  liveHistory: 3,
  profiles: 3,
  names: 3,
  postingRates: 2,
  readAhead: 2,
  liveReposts: 2,
  olderReactions: 1,
  nameErasures: 1,
  blocking: 0.5,
  reactors: 0.5,
};

type Cache = keyof typeof WEIGHTS;

export type Budgets = Record<Cache, number>;

export type MemorySettings = Pick<Settings, "cacheMemory" | "inboxMemory" | "postCacheMemory">;

/** In bytes. The parts that are set come off the top, and the other caches divide what is left. */
export function cacheBudgets(
  { cacheMemory, inboxMemory, postCacheMemory, redisUrl }: MemorySettings & { redisUrl?: string },
  sharedInboxes: boolean = redisUrl !== undefined,
): Budgets {
  const set: { [Name in Cache]?: number } = {
    inboxes: sharedInboxes ? 0 : inboxMemory,
    posts: postCacheMemory,
  };
  const caches = Object.keys(WEIGHTS) as Cache[];
  const left = caches.reduce((bytes, cache) => bytes - (set[cache] ?? 0), cacheMemory);
  const claims = caches.reduce((sum, cache) => sum + (set[cache] === undefined ? WEIGHTS[cache] : 0), 0);
  const budgets = caches.map((cache) => [cache, set[cache] ?? Math.ceil((left * WEIGHTS[cache]) / claims)]);
  return Object.fromEntries(budgets);
}

/** The settings of each of a server's processes. Any other command ignores `processes`, and has the whole. */
export function divideAmongProcesses(settings: Settings): Settings {
  const { processes, cacheMemory, inboxMemory, postCacheMemory, maxStreams } = settings;
  const part = (whole: number): number => Math.ceil(whole / processes);
  const [inboxes, posts] = [inboxMemory && part(inboxMemory), postCacheMemory && part(postCacheMemory)];
  return {
    ...settings,
    dividedBy: processes,
    // Rounding must leave something for the other caches.
    cacheMemory: Math.max(part(cacheMemory), (inboxes ?? 0) + (posts ?? 0) + 1),
    inboxMemory: inboxes,
    postCacheMemory: posts,
    maxStreams: part(maxStreams),
  };
}
