import { z } from "zod";
import { dataField, nameField, textField, timeField } from "./fields.js";
import { LIMITS } from "./limits.js";
import { visibilityField } from "./types.js";

// The parts of inputs that several operations, or imports, have in common, and those that have a public type.

const postIdField = z.string({ error: "must be a post's id, which is a string" });

export const postRefSchema = z.union(
  [
    postIdField,
    z.strictObject({ id: postIdField }),
    z.strictObject({ author: nameField, externalId: nameField }),
    // A whole post, as a read gave it. The compiler takes one for `{ id }`, so it has to work.
    z.object({ id: postIdField, author: z.string(), createdAt: z.string() }).transform(({ id }) => id),
  ],
  { error: "must be a post's id, which is a string, or { author, externalId }" },
);

export const newPostSchema = z.strictObject({
  author: nameField,
  text: textField.nullish(),
  data: dataField.optional(),
  type: nameField.nullish(),
  externalId: nameField.nullish(),
  feeds: z.array(nameField).max(LIMITS.feedsPerPost).nullish(),
  visibility: visibilityField.nullish(),
  notify: z.array(nameField).max(LIMITS.notifiedPerPost).nullish(),
  replyTo: postRefSchema.nullish(),
  repostOf: postRefSchema.nullish(),
  createdAt: timeField.nullish(),
});

/** Null removes a field. */
export const postEditSchema = z.strictObject(
  { text: textField.nullish(), data: dataField.optional() },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `cannot set ${JSON.stringify(issue.keys[0]?.slice(0, 64))}: an edit sets a post's text or data, and your own fields belong in data`
        : undefined,
  },
);

export const accountEditSchema = z.strictObject({
  private: z.boolean().optional(),
  data: dataField.optional(),
});

export const byAccountSchema = z.strictObject({ account: nameField });
export const byPostSchema = z.strictObject({ post: postRefSchema });

export const followSchema = z.strictObject({ follower: nameField, followee: nameField });

export const followOptionsSchema = z.strictObject({
  ask: z.boolean().optional().describe("Ask a private account for approval, as a token always does."),
});

export const targetSchema = z.strictObject({ account: nameField, target: nameField });

const LIMIT_RANGE = `must be a whole number from 1 to ${LIMITS.pageItems}`;

export const viewerOptionsSchema = z.strictObject({
  viewer: nameField
    .nullish()
    .describe("Read under this account's rules; if empty, as a visitor. A token always reads under its own."),
  unrestricted: z.boolean().optional().describe("Show everything, under nobody's rules. Not for tokens."),
});

const includeField = z
  .array(z.enum(["reactions", "authors"]))
  .max(10)
  .optional();

export const postOptionsSchema = viewerOptionsSchema.extend({ include: includeField });

export const pageOptionsSchema = viewerOptionsSchema.extend({
  limit: z.int(LIMIT_RANGE).min(1, LIMIT_RANGE).max(LIMITS.pageItems, LIMIT_RANGE).optional(),
  cursor: z.string().nullish().describe("The `next` or `newer` of an earlier page."),
});

export const reactionPageOptionsSchema = pageOptionsSchema.extend({
  kind: nameField.optional().describe("Only reactions of this kind."),
});

export const postPageOptionsSchema = pageOptionsSchema.extend({
  include: includeField,
  replies: z.boolean().optional().describe("False leaves all replies out."),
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

const VERIFIED_RANGE = "must be a whole number from 1 to 1000";
const verifiedField = z.int(VERIFIED_RANGE).min(1, VERIFIED_RANGE).max(1_000, VERIFIED_RANGE);

export const verifyOptionsSchema = z.strictObject({
  accounts: z.array(nameField).min(1).max(1_000).optional().describe("Check these."),
  sample: verifiedField.optional().describe("Check this many accounts, drawn at random."),
  cursor: z
    .string()
    .regex(/^\d{1,10}$/, "must be the `next` of an earlier report")
    .optional()
    .describe("The `next` of an earlier report."),
  limit: verifiedField.optional().describe("Accounts in this batch; 250 by default."),
  repair: z.boolean().optional().describe("Drop the cached timelines that are wrong."),
});

export type VerifyOptions = z.input<typeof verifyOptionsSchema>;
export type SubscribeOptions = z.input<typeof subscribeOptionsSchema>;
export type DeadLetterOptions = z.input<typeof deadLetterOptionsSchema>;
export type AccountId = z.input<typeof nameField>;
export type NewPost = z.input<typeof newPostSchema>;
export type PostEdit = z.input<typeof postEditSchema>;
export type PostRef = z.input<typeof postRefSchema>;
export type AccountEdit = z.input<typeof accountEditSchema>;
export type FollowOptions = z.input<typeof followOptionsSchema>;
export type ViewerOptions = z.input<typeof viewerOptionsSchema>;
export type PostOptions = z.input<typeof postOptionsSchema>;
export type ReactionPageOptions = z.input<typeof reactionPageOptionsSchema>;
export type PageOptions = z.input<typeof pageOptionsSchema>;
export type PostPageOptions = z.input<typeof postPageOptionsSchema>;
export type TokenRequest = z.input<typeof tokenRequestSchema>;

export type ParsedPostRef = z.output<typeof postRefSchema>;

export const liveOptionsSchema = postPageOptionsSchema.pick({ replies: true, types: true }).extend({
  cursor: z
    .string()
    .nullish()
    .describe("The `newer` of a page, or the id of an event. A Last-Event-ID header overrides it."),
});
