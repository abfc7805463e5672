// What the API answers with. Each schema gives a type and a part of the OpenAPI document; no answer is checked against it.

import { z } from "zod";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export const visibilityField = z.enum(["public", "followers", "feeds"]);
export const isoTime = z.string().meta({ format: "date-time" });
const data = (z.unknown() as z.ZodType<Json>).optional().describe("The application's own JSON.");

const WITH_REACTIONS = "With `include=reactions`";

export const postSchema = z.object({
  id: z.string(),
  author: z.string(),
  createdAt: isoTime,
  text: z.string().optional(),
  data,
  type: z.string().optional(),
  externalId: z.string().optional(),
  feeds: z.array(z.string()).optional().describe("The accounts besides the author that carry the post."),
  visibility: visibilityField.optional(),
  notify: z.array(z.string()).optional().describe("The accounts that were told of the post."),
  replyTo: z.string().optional(),
  repostOf: z.string().optional(),
  editedAt: isoTime.optional(),
  get original() {
    return postSchema.optional().describe("The post that `repostOf` names.");
  },
  reactions: z.record(z.string(), z.int()).optional().describe(`${WITH_REACTIONS}: how many, by kind.`),
  replyCount: z.int().optional(),
  repostCount: z.int().optional(),
  viewerReactions: z.array(z.string()).optional().describe(`${WITH_REACTIONS}: the viewer's own kinds.`),
});

export const profileSchema = z.object({ id: z.string(), private: z.boolean(), data });

export const authorsField = z
  .record(z.string(), profileSchema)
  .optional()
  .describe("With `include=authors`: the authors of the posts and of their originals, by id.");

export const accountSchema = profileSchema
  .extend({
    followerCount: z.int().optional(),
    followingCount: z.int().optional(),
    postCount: z
      .int()
      .optional()
      .describe("How many posts it carries, as author or as one of their `feeds`."),
  })
  .describe("Of a private account, others see only `id` and `private`.");

export const shunnedAccountSchema = accountSchema
  .partial({ private: true })
  .describe("One that has blocked the viewer is its `id` alone.");

const reactionSchema = z.object({ account: z.string(), kind: z.string() });

export const followStateSchema = z.object({
  following: z.boolean(),
  pending: z.boolean().describe("Whether a request awaits approval. Only the two accounts are told."),
});

export const writeResultSchema = z.object({
  changed: z.boolean().describe("False when the write was a repeat."),
  post: postSchema.optional(),
  pending: z.boolean().optional().describe("For a follow: it awaits approval."),
});

/** Add `items` to make a page. */
export const cursorsSchema = z.object({
  next: z.string().nullable().describe("The cursor of the older page. Only null means the end."),
  newer: z.string().describe("The cursor of whatever arrives after this read."),
  more: z.boolean().optional().describe("With a `newer` cursor: whether further arrivals are waiting."),
});

export const postPageSchema = cursorsSchema.extend({ items: z.array(postSchema), authors: authorsField });
export const accountPageSchema = cursorsSchema.extend({ items: z.array(accountSchema) });
export const reactionPageSchema = cursorsSchema.extend({ items: z.array(reactionSchema) });

export interface Page<Item> extends z.output<typeof cursorsSchema> {
  items: Item[];
}

export type Visibility = z.output<typeof visibilityField>;
export interface Post extends z.output<typeof postSchema> {}
export interface PostPage extends z.output<typeof postPageSchema> {}
export interface Profile extends z.output<typeof profileSchema> {}
export interface Account extends z.output<typeof accountSchema> {}
export interface ShunnedAccount extends z.output<typeof shunnedAccountSchema> {}
export interface Reaction extends z.output<typeof reactionSchema> {}
export interface FollowState extends z.output<typeof followStateSchema> {}
export interface WriteResult extends z.output<typeof writeResultSchema> {}
