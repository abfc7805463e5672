import { z } from "zod";

const signalsSchema = z
  .object({
    ageMs: z.int(),
    reactions: z.int(),
    replies: z.int(),
    reposts: z.int(),
    interactions: z.int().describe("The reader's recent reactions to, replies to and reposts of the author."),
  })
  .describe("What is known of a post when it is ranked. A bare repost has its original's counts.");

const scoreSchema = z.object({
  rank: z.int().describe("The post's place in ranked order, from 1."),
  total: z
    .number()
    .describe("(1 + engagement + affinity) × recency × diversity, or a custom scorer's number."),
  engagement: z.number(),
  affinity: z.number(),
  recency: z.number(),
  diversity: z.number(),
  scorer: z.enum(["built_in", "custom"]),
  signals: signalsSchema,
});

export const explanationSchema = z.object({
  visible: z.boolean().describe("Whether the post is in the timeline."),
  reason: z.enum([
    ...(["own", "follows_author", "follows_feed"] as const),
    ...(["not_found", "deleted", "erased", "original_gone"] as const),
    ...(["blocked", "private_author", "followers_only", "feeds_only", "parent_hidden"] as const),
    ...(["not_followed", "muted", "reply_to_stranger"] as const),
  ]),
  detail: z.string().describe("The reason, as a sentence."),
  route: z.enum(["pushed", "pulled"]).optional().describe("Whether fan-out wrote it to this reader's inbox."),
  via: z
    .enum(["inbox", "author_index", "waiting", "rebuild", "database"])
    .optional()
    .describe("`rebuild`: it was there when the inbox was built. `waiting`: no worker has come to it yet."),
  score: scoreSchema.optional().describe("For a post that a ranked first page would rank now."),
});

export interface Signals extends z.output<typeof signalsSchema> {}
export interface Score extends z.output<typeof scoreSchema> {}
export interface Explanation extends z.output<typeof explanationSchema> {}
