import { z } from "zod";
import type { TimelineItem } from "../model/timeline.js";
import type { Score } from "../model/types.js";
import { postPageSchema, postSchema } from "./schemas.js";

const timelineItemSchema = postSchema.extend({
  story: z
    .object({
      kind: z.enum(["burst", "reposts"]),
      count: z.int().describe("How many posts the item stands for, itself included."),
      posts: z.array(postSchema).describe("The others, newest first."),
    })
    .optional()
    .describe("With `group=stories`, on the newest of several posts that were folded into one item."),
}) satisfies z.ZodType<TimelineItem>;

export const timelinePageSchema = (postPageSchema as z.ZodType as z.ZodObject).extend({
  items: z.array(timelineItemSchema),
  fallback: z
    .enum(["scorer_failed", "scorer_late"])
    .optional()
    .describe("Why a page that was to be ranked is in time order."),
});

export const scoreSchema = z
  .object({
    rank: z.int().describe("The post's place in ranked order, from 1."),
    total: z
      .number()
      .describe("(1 + engagement + affinity) × recency × diversity, or a custom scorer's number."),
    engagement: z.number(),
    affinity: z.number(),
    recency: z.number(),
    diversity: z.number(),
    scorer: z.enum(["built_in", "custom"]),
    signals: z.object({
      ageMs: z.int(),
      reactions: z.int(),
      replies: z.int(),
      reposts: z.int(),
      interactions: z
        .int()
        .describe("The reader's recent reactions to, replies to and reposts of the author."),
    }),
  })
  .describe("For a post that a ranked first page would rank now.") satisfies z.ZodType<Score>;
