import { LIMITS } from "../model/limits.js";
import { cacheBudgets, type MemorySettings } from "../settings/budgets.js";
import type { Settings } from "../settings/definitions.js";
import { PARTS, type Part, type UnitCosts } from "./costs.js";
import { pulledAbove } from "./graph.js";
import type { Scenario } from "./scenario.js";

const DAY_SECONDS = 86_400;

/** Judgements, unlike the unit costs. docs/sizing.md lists them. */
export const ASSUMED = {
  /** How busy anything may be at the peak. */
  utilization: 0.6,
  /** The share of that which a process may spend on tailing the log. */
  tailShare: 0.5,
  postgresCores: 64,
  postgresBytes: 16e12,
  redisShardBytes: 25e9,
  /** Readers share this many hash tags. */
  redisShards: 60,
  cachedPostBytes: 700,
  bytesPerFollowInInbox: 3,
  /** Pushes are packed after about 128, so an inbox holds half as many unpacked. */
  notesPerInbox: 64,
};

export type Tuning = Pick<Settings, "threshold" | "inboxSize" | "inboxTtl" | "logRetention"> & MemorySettings;

export interface Limit {
  name: "ordering" | "tailing" | "cores" | "size";
  needed: number;
  available: number;
}

/** Rates and cores are for the peak. */
export interface Plan {
  scenario: Scenario;
  postsPerSecond: number;
  readsPerSecond: number;
  pulledAccounts: number;
  inboxWritesPerPost: number;
  /** The share of a page's posts that a server finds in its own cache. */
  postCacheHitShare: number;
  servers: number;
  workers: number;
  redisShards: number;
  cores: Record<Part, number>;
  redisBytes: number;
  postgresBytes: { graph: number; log: number; postsPerDay: number; afterOneYear: number };
  limits: Limit[];
  fitsOnePostgres: boolean;
}

type Rates = Partial<Record<keyof UnitCosts["cpu"], number>>;

function coresFor(rates: Rates, { cpu }: UnitCosts): Record<Part, number> {
  const cores = { server: 0, worker: 0, redis: 0, postgres: 0 };
  for (const [work, perSecond] of Object.entries(rates))
    for (const part of PARTS) cores[part] += (perSecond * (cpu[work as keyof Rates][part] ?? 0)) / 1e6;
  return cores;
}

function storage(
  { users, follows, postsPerDay }: Scenario,
  { logRetention }: Tuning,
  { postgresBytes: bytes }: UnitCosts,
): Plan["postgresBytes"] {
  const graph = users * (bytes.account + follows * bytes.follow);
  const log = (postsPerDay * bytes.loggedPost * logRetention) / 1_000 / DAY_SECONDS;
  const daily = postsPerDay * bytes.post;
  return { graph, log, postsPerDay: daily, afterOneYear: graph + log + 365 * daily };
}

function inboxBytes({ follows }: Scenario, { inboxSize }: Tuning, { redisBytes }: UnitCosts): number {
  const { inbox, packedId, note } = redisBytes;
  return (
    inbox + inboxSize * packedId + ASSUMED.notesPerInbox * note + follows * ASSUMED.bytesPerFollowInInbox
  );
}

export function plan(scenario: Scenario, tuning: Tuning, costs: UnitCosts): Plan {
  const { users, follows, activeShare, peakFactor } = scenario;
  const { utilization } = ASSUMED;
  const posts = (scenario.postsPerDay / DAY_SECONDS) * peakFactor;
  const reads = scenario.readsPerSecond * peakFactor;
  const pulled = pulledAbove(tuning.threshold, scenario);
  // The author's own inbox is one more.
  const reached = follows * (1 - pulled.shareOfFollows) + 1;
  // A reader follows so small a part of everyone that a first page reaches back over this many of all posts.
  const postsSpanned = (LIMITS.defaultPageItems * users) / follows;
  const hitShare = Math.min(1, cacheBudgets(tuning, true).posts / ASSUMED.cachedPostBytes / postsSpanned);
  const rebuilds = Math.min(reads, (users * activeShare * peakFactor * 1_000) / tuning.inboxTtl);
  const cores = coresFor(
    {
      read: reads,
      uncachedPage: reads * (1 - hitShare),
      rebuiltFollow: rebuilds * follows,
      post: posts,
      follower: posts * reached,
      delivery: posts * reached * activeShare,
    },
    costs,
  );

  // Each process added must tail the whole log before it does anything else, and asks Postgres for it.
  const tail = coresFor({ tail: posts }, costs);
  const mostTail = utilization * ASSUMED.tailShare;
  const tailEach = Math.min(tail.server, mostTail);
  const processesFor = (busy: number): number =>
    Math.max(1, Math.ceil((busy - tail.server) / (utilization - tailEach)));
  const [servers, workers] = [processesFor(cores.server), processesFor(cores.worker)];
  cores.server += (servers - 1) * tail.server;
  cores.worker += (workers - 1) * tail.server;
  cores.postgres += (servers + workers - 2) * tail.postgres;

  const redisBytes = users * activeShare * inboxBytes(scenario, tuning, costs);
  const postgresBytes = storage(scenario, tuning, costs);
  const limits: Limit[] = [
    { name: "ordering", needed: posts, available: costs.orderedPostsPerSecond * utilization },
    { name: "tailing", needed: tail.server, available: mostTail },
    { name: "cores", needed: cores.postgres, available: ASSUMED.postgresCores * utilization },
    { name: "size", needed: postgresBytes.afterOneYear, available: ASSUMED.postgresBytes },
  ];
  return {
    scenario,
    postsPerSecond: posts,
    readsPerSecond: reads,
    pulledAccounts: pulled.accounts,
    inboxWritesPerPost: reached * activeShare,
    postCacheHitShare: hitShare,
    servers,
    workers,
    redisShards: Math.ceil(Math.max(1, cores.redis / utilization, redisBytes / ASSUMED.redisShardBytes)),
    cores,
    redisBytes,
    postgresBytes,
    limits,
    fitsOnePostgres: limits.every(({ needed, available }) => needed <= available),
  };
}
