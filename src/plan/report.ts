import { ASSUMED, type Limit, type Plan } from "./plan.js";

const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

/** Two digits, which is already more than an estimate knows. */
function about(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 2 });
}

function size(bytes: number): string {
  const power = Math.max(0, Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(bytes) / 3)));
  return `${about(bytes / 1_000 ** power)} ${BYTE_UNITS[power]}`;
}

const LIMITS: Record<Limit["name"], { title: string; show(value: number): string }> = {
  ordering: { title: "One primary orders all writes", show: (posts) => `${about(posts)} posts/s` },
  tailing: { title: "Every process tails the log", show: (cores) => `${about(100 * cores)}% of a core` },
  cores: { title: "The primary's CPU", show: (cores) => `${about(cores)} cores` },
  size: { title: "Its size after a year", show: size },
};

function limitLine({ name, needed, available }: Limit): string {
  const { title, show } = LIMITS[name];
  return `  ${title.padEnd(32)}${show(needed).padEnd(20)}${needed > available ? "PAST  " : "within"} ${show(available)}`;
}

function verdict({ limits, fitsOnePostgres }: Plan): string[] {
  const load = Math.max(...limits.map(({ needed, available }) => needed / available));
  if (fitsOnePostgres) return [`This fits one Postgres, at ${about(100 * load)}% of the nearest limit.`];
  return [
    `This is past one Postgres, at ${about(load)} times the tightest limit. Fanline does not shard its database,`,
    "so the counts above say what the work costs, and are not a deployment to build.",
  ];
}

export function reportLines(plan: Plan, machine: string): string[] {
  const { cores, postgresBytes: stored, redisShards } = plan;
  const busy = (count: number): string => `${about(count)} cores busy`;
  return [
    `An estimate, from unit costs measured on ${machine}.`,
    "",
    `Peak      ${about(plan.postsPerSecond)} posts/s and ${about(plan.readsPerSecond)} reads/s`,
    `Routing   ${about(plan.pulledAccounts)} accounts pulled; ${about(plan.inboxWritesPerPost)} inbox writes per post`,
    `Servers   ${plan.servers}; ${busy(cores.server)}; ${about(100 * plan.postCacheHitShare)}% of posts read are cached`,
    `Workers   ${plan.workers}; ${busy(cores.worker)}`,
    `Redis     ${size(plan.redisBytes)} on ${redisShards} shard${redisShards === 1 ? "" : "s"}; ${busy(cores.redis)}`,
    `Postgres  ${size(stored.graph)} of graph, ${size(stored.log)} of log, ${size(stored.postsPerDay)} of posts a day; ${busy(cores.postgres)}`,
    "",
    "Limits of one Postgres",
    ...plan.limits.map(limitLine),
    "",
    ...verdict(plan),
    ...(redisShards > ASSUMED.redisShards
      ? [`It also takes more Redis shards than the ${ASSUMED.redisShards} that Fanline can use.`]
      : []),
  ];
}
