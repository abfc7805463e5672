import { z } from "zod";
import type { Signals } from "./explanation.js";
import { postPageOptionsSchema } from "./inputs.js";
import { type Post, postPageSchema, postSchema } from "./types.js";

export const TIMELINE_LIMITS = {
  /** The ids that one cursor carries, which is also the largest `rankWindow`. */
  cursorIds: 500,
  storyPosts: 50,
  /** A page of stories ends, short if need be, once it holds this many posts. */
  storyPagePosts: 1_000,
  /** How many posts past its end a page looks at for more of its stories. */
  storyLookahead: 50,
} as const;

export const timelineOptionsSchema = postPageOptionsSchema.extend({
  order: z
    .enum(["time", "ranked"])
    .optional()
    .describe("`ranked` orders the newest posts by score. A cursor keeps the order that it was issued in."),
  group: z
    .enum(["stories"])
    .optional()
    .describe("Folds an author's burst, or the reposts of one post, into one item. `limit` counts items."),
});

const storySchema = z.object({
  kind: z.enum(["burst", "reposts"]),
  count: z.int().describe("How many posts the item stands for, itself included."),
  posts: z.array(postSchema).describe("The others, newest first."),
});

const timelineItemSchema = postSchema.extend({
  story: storySchema
    .optional()
    .describe("With `group=stories`, on the newest of several posts that were folded."),
});

export const timelinePageSchema = postPageSchema.extend({
  items: z.array(timelineItemSchema),
  fallback: z
    .enum(["scorer_failed", "scorer_late"])
    .optional()
    .describe("Why a ranked page is in time order."),
});

export type TimelineOptions = z.input<typeof timelineOptionsSchema>;
export interface Story extends z.output<typeof storySchema> {}
export interface TimelineItem extends z.output<typeof timelineItemSchema> {}
export interface TimelinePage extends z.output<typeof timelinePageSchema> {}

export interface ScorerCandidate {
  post: Post;
  signals: Signals;
  /** The built-in score, before authors are spread out. */
  score: number;
}

export interface ScorerRequest {
  /** Whose timeline it is. */
  account: string;
  /** Aborted when the page stops waiting. */
  signal: AbortSignal;
}

export type Scores = readonly number[] | Float32Array | Float64Array;

/** Gives one finite number for each candidate. The highest comes first, and among equals the newer. */
export type Scorer = (candidates: ScorerCandidate[], request: ScorerRequest) => Scores | Promise<Scores>;
