// What operators are told.

import { z } from "zod";
import { LATENCY_BOUNDS_MS } from "./limits.js";
import { REASONS, ROUTES, STRATEGIES } from "./routing.js";
import { isoTime } from "./types.js";

const count = z.number();
const health = z.enum(["up", "down"]);

export const readinessSchema = z.object({
  status: z
    .enum(["ok", "degraded", "down"])
    .describe("`degraded` still serves exact pages and takes writes, more slowly."),
  dependencies: z.object({ database: health, cache: health.optional(), queue: health.optional() }),
});

const latencySchema = z.object({
  buckets: z
    .array(count)
    .describe(`Requests that took up to ${LATENCY_BOUNDS_MS.join(", ")} ms, and longer.`),
  sumMs: z.number(),
});

/** What a process has done since it started. Each only ever grows. */
export const countsSchema = z.object({
  postsPushed: count.describe("Counted once for each account that carries the post."),
  postsPulled: count,
  routed: z
    .record(z.string(), count)
    .describe("The same posts by route and reason, such as `pull:celebrity`."),
  demotions: count.describe("Pulled accounts that went back to push."),
  inboxesTried: count.describe("Followers that a push was meant for, whether or not they had an inbox."),
  inboxWrites: count.describe("One for each inbox written to, however many posts went in together."),
  followerScans: count.describe("Follower lists read from the database."),
  inboxHits: count.describe("Reads that found their reader's inbox."),
  rebuilds: count.describe("Reads that had to build their reader's inbox."),
  storeFallbacks: count.describe("Parts of a page that the caches could not vouch for."),
  postLookups: count.describe("Posts that pages looked at."),
  postLoads: count.describe("Posts loaded from the database, ahead of need or not."),
});

const activitySchema = countsSchema.extend({
  latency: z
    .object({ timeline: latencySchema, read: latencySchema, write: latencySchema })
    .describe("Requests under /v1, less streams and operators' routes."),
});

const processSchema = z.object({
  id: z.string().describe("New at each start."),
  host: z.string(),
  pid: count,
  role: z.enum(["server", "worker", "library"]),
  fansOut: z.boolean(),
  startedAt: isoTime,
  reportedAt: isoTime.describe("Now for the process that answers, and every 2 s for a busy other."),
  effectiveThreshold: count,
  readsPerMinute: count,
  openStreams: count,
  activity: activitySchema,
});

const lagSchema = z.object({
  depth: count.describe("Changes that are waiting."),
  lagSeconds: z.number().describe("How long the oldest of them has waited."),
});

/** While the database is down it holds only what the answering process knows by itself. */
export const statusSchema = readinessSchema.extend({
  at: isoTime,
  backends: z.object({
    database: z.enum(["sqlite", "postgres"]),
    cache: z.enum(["memory", "redis"]),
    queue: z.enum(["kafka", "sqs"]).optional(),
  }),
  size: z.object({ accounts: count, changes: count }).describe("Accounts ever made, and the log's position."),
  processes: z.array(processSchema),
  totals: activitySchema.describe("The sum over `processes`, which falls when one of them leaves."),
  lanes: z.object({ light: lagSchema, heavy: lagSchema }),
  consumers: z
    .array(lagSchema.extend({ name: z.string() }))
    .describe("`relay`, `notifications`, `webhooks` and `subscription:<name>`."),
  deadLetters: count,
  routing: z.object({
    strategy: z.enum(STRATEGIES),
    threshold: count,
    overridden: z.boolean().describe("Whether an operator has stored the threshold, over the setting."),
    effectiveThreshold: count.describe("The lowest of any process that fans out. It falls while that lags."),
    lagObjectiveSeconds: z.number(),
    pulledSources: count.describe("Accounts with posts that readers have to pull."),
  }),
  heaviest: z
    .array(
      z.object({
        account: z.string(),
        followers: count,
        postsPerMinute: z.number(),
        route: z.enum(ROUTES),
        reason: z.enum(REASONS),
      }),
    )
    .describe(
      "Of those that posted lately, the ones whose pushes would cost most, with their next post's route.",
    ),
});

export const deadLetterSchema = z.object({
  id: count,
  position: count.nullable().describe("The change whose fan-out is parked, unless the message named none."),
  body: z.string(),
  error: z.string(),
  time: isoTime,
});

export const verifyReportSchema = z.object({
  accounts: count.describe("How many were looked at."),
  compared: count.describe("How many of them had a cached timeline to compare."),
  mismatches: z.array(
    z.object({
      account: z.string(),
      relations: z.boolean().describe("Whether its cached follows, mutes and blocks differ."),
      missing: z.array(z.string()).describe("The first few ids that the caches lack."),
      unexpected: z.array(z.string()).describe("The first few that they hold, although no post has them."),
      repaired: z.boolean(),
    }),
  ),
  next: z.string().nullable().describe("Null once there are no more accounts to look at."),
});

export interface Readiness extends z.output<typeof readinessSchema> {}
export interface Status extends z.output<typeof statusSchema> {}
export interface DeadLetter extends z.output<typeof deadLetterSchema> {}
export interface VerifyReport extends z.output<typeof verifyReportSchema> {}
export type Health = z.output<typeof health>;
export type Latency = z.output<typeof latencySchema>;
export type Counts = z.output<typeof countsSchema>;
export type Activity = z.output<typeof activitySchema>;
export type ProcessStatus = z.output<typeof processSchema>;
export type Lag = z.output<typeof lagSchema>;
export type RoutingStatus = Status["routing"];
export type HeavyAuthor = Status["heaviest"][number];
