import { z } from "zod";
import { dataField, nameField, textField, timeField } from "./fields.js";
import { LIMITS } from "./limits.js";

// These schemas are the one source of the input types, of validation, and of the OpenAPI document.

const postIdField = z.string({ error: "must be a post's id, which is a string" });

export const newPostSchema = z.strictObject({
  author: nameField,
  text: textField.nullish(),
  data: dataField.optional(),
  type: nameField.nullish(),
  externalId: nameField.nullish(),
  feeds: z.array(nameField).max(LIMITS.feedsPerPost).nullish(),
  createdAt: timeField.nullish(),
});

/** Null removes a field. */
export const postEditSchema = z.strictObject({ text: textField.nullish(), data: dataField.optional() });

export const postRefSchema = z.union(
  [
    postIdField,
    z.strictObject({ id: postIdField }),
    z.strictObject({ author: nameField, externalId: nameField }),
  ],
  { error: "must be a post's id, which is a string, or { author, externalId }" },
);

export const accountEditSchema = z.strictObject({ data: dataField.optional() });

export const followSchema = z.strictObject({ follower: nameField, followee: nameField });

export const writeSchema = z.discriminatedUnion("op", [
  newPostSchema.extend({ op: z.literal("post") }),
  postEditSchema.extend({ op: z.literal("editPost"), post: postRefSchema }),
  z.strictObject({ op: z.literal("deletePost"), post: postRefSchema }),
  followSchema.extend({ op: z.literal("follow") }),
  followSchema.extend({ op: z.literal("unfollow") }),
  accountEditSchema.extend({ op: z.literal("updateAccount"), account: nameField }),
]);

const LIMIT_RANGE = `must be a whole number from 1 to ${LIMITS.pageItems}`;

export const pageOptionsSchema = z.strictObject({
  limit: z.int(LIMIT_RANGE).min(1, LIMIT_RANGE).max(LIMITS.pageItems, LIMIT_RANGE).optional(),
  cursor: z.string().nullish().describe("The `next` or `newer` of an earlier page."),
});

export const postPageOptionsSchema = pageOptionsSchema.extend({
  before: timeField.optional().describe("Only posts created before this time."),
  types: z
    .array(nameField)
    .min(1)
    .max(LIMITS.typesPerFilter)
    .optional()
    .describe("Only posts of these types."),
});

export const tokenRequestSchema = z.strictObject({
  account: nameField,
  scope: z.enum(["read", "write"]).optional(),
  feeds: z
    .array(nameField)
    .max(100)
    .optional()
    .describe("The accounts that it may name in a post's `feeds`."),
  expiresIn: z
    .union([z.number(), z.string()], { error: 'must be seconds, or a duration such as "15m"' })
    .optional()
    .describe('Seconds, or a duration such as "15m". One hour by default.'),
});

export const subscribeOptionsSchema = z.strictObject({
  /** Where a name that is new starts. One that is known goes on where it left off. */
  from: z.enum(["now", "oldest"]).optional(),
});

export const deadLetterOptionsSchema = z.strictObject({
  /** The id of the last one seen. */
  after: z.int().min(0).optional(),
  limit: z.int().min(1).max(1_000).optional(),
});

export type SubscribeOptions = z.input<typeof subscribeOptionsSchema>;
export type DeadLetterOptions = z.input<typeof deadLetterOptionsSchema>;
export type AccountId = z.input<typeof nameField>;
export type NewPost = z.input<typeof newPostSchema>;
export type PostEdit = z.input<typeof postEditSchema>;
export type PostRef = z.input<typeof postRefSchema>;
export type AccountEdit = z.input<typeof accountEditSchema>;
export type Write = z.input<typeof writeSchema>;
export type PageOptions = z.input<typeof pageOptionsSchema>;
export type PostPageOptions = z.input<typeof postPageOptionsSchema>;
export type TokenRequest = z.input<typeof tokenRequestSchema>;

export type ParsedWrite<Op = Write["op"]> = Extract<z.output<typeof writeSchema>, { op: Op }>;
export type ParsedPostRef = z.output<typeof postRefSchema>;
