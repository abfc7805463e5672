import { z } from "zod";
import { Counters } from "../engine/core/counters.js";
import { REASONS, ROUTES, STRATEGIES } from "../model/routing.js";
import { type DeadLetter, LATENCY_BOUNDS_MS, type Status, type VerifyReport } from "../model/status.js";
import { dependenciesSchema } from "./schemas.js";

const count = z.number();
const time = z.iso.datetime();
const backlog = z.object({ depth: count, lagSeconds: z.number() });
const routeField = z.enum(ROUTES);

const latency = z.object({
  buckets: z
    .array(count)
    .describe(`Requests that took up to ${LATENCY_BOUNDS_MS.join(", ")} ms, and longer.`),
  sumMs: z.number(),
});

const counts = Object.fromEntries(Object.keys(new Counters()).map((name) => [name, count]));
const activity = z.object({
  ...(counts as Record<keyof Counters, typeof count>),
  routed: z.record(z.string(), count).describe("Posts by route and reason, such as `pull:celebrity`."),
  latency: z.object({ timeline: latency, read: latency, write: latency }),
});

export const statusSchema: z.ZodType<Status> = z.object({
  status: z.enum(["ok", "degraded", "down"]),
  dependencies: dependenciesSchema,
  at: time,
  backends: z.object({
    database: z.enum(["sqlite", "postgres"]),
    cache: z.enum(["memory", "redis"]),
    queue: z.enum(["kafka", "sqs"]).optional(),
  }),
  size: z.object({ accounts: count, changes: count }),
  processes: z.array(
    z.object({
      id: z.string(),
      host: z.string(),
      pid: count,
      role: z.enum(["server", "worker", "library"]),
      fansOut: z.boolean(),
      startedAt: time,
      reportedAt: time,
      effectiveThreshold: count,
      readsPerMinute: count,
      openStreams: count,
      activity,
    }),
  ),
  totals: activity,
  lanes: z.object({ light: backlog, heavy: backlog }),
  consumers: z.array(backlog.extend({ name: z.string() })),
  deadLetters: count,
  routing: z.object({
    strategy: z.enum(STRATEGIES),
    threshold: count,
    overridden: z.boolean(),
    effectiveThreshold: count,
    lagObjectiveSeconds: z.number(),
    pulledSources: count,
  }),
  heaviest: z.array(
    z.object({
      account: z.string(),
      followers: count,
      postsPerMinute: z.number(),
      route: routeField,
      reason: z.enum(REASONS),
    }),
  ),
});

export const deadLetterSchema: z.ZodType<DeadLetter> = z.object({
  id: count,
  position: count.nullable(),
  body: z.string(),
  error: z.string(),
  time,
});

export const verifyReportSchema: z.ZodType<VerifyReport> = z.object({
  accounts: count,
  compared: count,
  mismatches: z.array(
    z.object({
      account: z.string(),
      relations: z.boolean(),
      missing: z.array(z.string()),
      unexpected: z.array(z.string()),
      repaired: z.boolean(),
    }),
  ),
  next: z.string().nullable(),
});
