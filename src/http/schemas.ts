import { z } from "zod";
import { ERROR_STATUS } from "../model/errors.js";
import {
  accountEditSchema,
  newPostSchema,
  postEditSchema,
  tokenRequestSchema,
  writeSchema,
} from "../model/inputs.js";
import type { Readiness } from "../model/status.js";
import type {
  Account,
  Explanation,
  FollowState,
  Json,
  Page,
  Post,
  PostPage,
  Profile,
  Reaction,
  WriteResult,
} from "../model/types.js";
import { EXPLANATION_REASONS } from "../model/types.js";
import { PROTOCOL_CODES } from "./problem.js";

// What responses look like, for the OpenAPI document. Nothing is checked against these while serving.

const time = z.string().meta({ format: "date-time" });
const data = (z.unknown() as z.ZodType<Json>).optional().describe("The application's own JSON.");

const WITH_REACTIONS = "With `include=reactions`";

const bareSchema = z.object({
  id: z.string(),
  author: z.string(),
  createdAt: time,
  text: z.string().optional(),
  data,
  type: z.string().optional(),
  externalId: z.string().optional(),
  feeds: z.array(z.string()).optional().describe("The accounts besides the author that carry the post."),
  visibility: z.enum(["public", "followers", "feeds"]).optional(),
  notify: z.array(z.string()).optional().describe("The accounts that were told of the post."),
  replyTo: z.string().optional(),
  repostOf: z.string().optional(),
  editedAt: time.optional(),
  reactions: z.record(z.string(), z.int()).optional().describe(`${WITH_REACTIONS}: how many, by kind.`),
  replyCount: z.int().optional(),
  repostCount: z.int().optional(),
  viewerReactions: z.array(z.string()).optional().describe(`${WITH_REACTIONS}: the viewer's own kinds.`),
});

export const postSchema = bareSchema.extend({
  original: bareSchema.optional().describe("The post that `repostOf` names."),
}) satisfies z.ZodType<Post>;

const profileSchema = z.object({ id: z.string(), private: z.boolean(), data }) satisfies z.ZodType<Profile>;

const authorsSchema = z
  .record(z.string(), profileSchema)
  .optional()
  .describe("With `include=authors`: the authors of the posts and of their originals, by id.");

export const singlePostSchema = postSchema.extend({ authors: authorsSchema });

export const accountSchema = profileSchema
  .extend({
    followerCount: z.int().optional(),
    followingCount: z.int().optional(),
    postCount: z
      .int()
      .optional()
      .describe("How many posts the account carries, as author or as one of their `feeds`."),
  })
  .describe("Of a private account, others see only `id` and `private`.") satisfies z.ZodType<Account>;

/** What every page has besides its items. */
export const PAGE_FIELDS = {
  next: z.string().nullable().describe("The cursor of the older page. Only null means the end."),
  newer: z.string().describe("The cursor of whatever arrives after this read."),
  more: z.boolean().optional().describe("With a `newer` cursor: whether further arrivals are waiting."),
};

export const postPageSchema = z.object({
  items: z.array(postSchema),
  ...PAGE_FIELDS,
  authors: authorsSchema,
}) satisfies z.ZodType<PostPage>;

export const accountPageSchema = z.object({
  items: z.array(accountSchema),
  ...PAGE_FIELDS,
}) satisfies z.ZodType<Page<Account>>;

export const shunnedPageSchema = z.object({
  items: z.array(
    accountSchema.partial({ private: true }).describe("One that has blocked the viewer is its `id` alone."),
  ),
  ...PAGE_FIELDS,
});

export const reactionPageSchema = z.object({
  items: z.array(z.object({ account: z.string(), kind: z.string() })),
  ...PAGE_FIELDS,
}) satisfies z.ZodType<Page<Reaction>>;

export const followStateSchema = z.object({
  following: z.boolean(),
  pending: z.boolean().describe("Whether a request awaits approval. Only the two accounts are told."),
}) satisfies z.ZodType<FollowState>;

export const pendingSchema = z.object({ pending: z.literal(true) });

export const explanationSchema = z.object({
  visible: z.boolean().describe("Whether the post is in the timeline."),
  reason: z.enum(EXPLANATION_REASONS),
  detail: z.string().describe("The reason, as a sentence."),
  route: z.enum(["pushed", "pulled"]).optional(),
  via: z.enum(["inbox", "author_index", "waiting", "rebuild", "database"]).optional(),
}) satisfies z.ZodType<Explanation>;

export const writeResultSchema = z.object({
  changed: z.boolean().describe("False when the write was a repeat."),
  post: postSchema.optional(),
  pending: z.boolean().optional().describe("For a follow: it awaits approval."),
}) satisfies z.ZodType<WriteResult>;

const health = z.enum(["up", "down"]);
export const dependenciesSchema = z.object({
  database: health,
  cache: health.optional(),
  queue: health.optional(),
});

export const readinessSchema = z.object({
  status: z.enum(["ok", "degraded"]),
  dependencies: dependenciesSchema,
}) satisfies z.ZodType<Readiness>;

export const problemSchema = z.object({
  title: z.string(),
  status: z.int(),
  code: z.enum([...Object.keys(ERROR_STATUS), ...PROTOCOL_CODES]).describe("Stable: branch on this."),
  detail: z.string().describe("The cause, for people."),
  index: z.int().optional().describe("Which write of a batch was at fault."),
  dependencies: dependenciesSchema.optional().describe("From `/readyz`."),
});

/** The schemas that have a name of their own in the document, and so in generated clients. */
export const NAMED_SCHEMAS: Record<string, z.ZodType> = {
  Post: postSchema,
  PostPage: postPageSchema,
  Profile: profileSchema,
  ReactionPage: reactionPageSchema,
  Account: accountSchema,
  AccountPage: accountPageSchema,
  WriteResult: writeResultSchema,
  Problem: problemSchema,
  NewPost: newPostSchema,
  PostEdit: postEditSchema,
  AccountEdit: accountEditSchema,
  Write: writeSchema,
  TokenRequest: tokenRequestSchema,
};
