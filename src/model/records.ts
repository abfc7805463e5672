import { z } from "zod";
import { nameField, timeField } from "./fields.js";
import { accountEditSchema, followSchema, newPostSchema, postRefSchema, targetSchema } from "./inputs.js";
import { LIMITS } from "./limits.js";
import { NOTIFICATION_TYPES } from "./notifications.js";
import { parsePostId } from "./post-id.js";

const postIdField = z
  .string()
  .refine((id) => parsePostId(id) !== undefined, "must be one that an export gave");

const reactionRecord = z.strictObject({ post: postRefSchema, reaction: nameField, account: nameField });

/** What an import takes and an export gives. An import only adds: it never changes what is there. */
export const recordSchema = z.discriminatedUnion("kind", [
  accountEditSchema.extend({ kind: z.literal("account"), id: nameField }),
  followSchema.extend({ kind: z.literal("follow") }),
  followSchema.extend({ kind: z.literal("request") }),
  // Marks a follow that becomes a request if its target goes private before its first post.
  followSchema.extend({ kind: z.literal("earlyFollow") }),
  targetSchema.extend({ kind: z.literal("mute") }),
  targetSchema.extend({ kind: z.literal("block") }),
  reactionRecord.extend({ kind: z.literal("reaction") }),
  // What was undone is remembered, which keeps a later import from bringing it back.
  followSchema.extend({ kind: z.literal("unfollow") }),
  targetSchema.extend({ kind: z.literal("unmute") }),
  targetSchema.extend({ kind: z.literal("unblock") }),
  reactionRecord.extend({ kind: z.literal("unreaction") }),
  z.strictObject({
    kind: z.literal("erasure"),
    hash: z.string().regex(/^[\w-]{22}$/, "must be one that an export gave"),
    erasedAt: timeField,
    /** Taken as true if it is not known. */
    private: z.boolean().optional(),
  }),
  /** One actor of one of an account's groups. Those of a group come together, the earliest first. */
  z.strictObject({
    kind: z.literal("notification"),
    account: nameField,
    type: z.enum(NOTIFICATION_TYPES),
    actor: nameField,
    /** The post that the group is about, and the kind of its reactions. */
    post: postIdField.optional(),
    reaction: nameField.optional(),
    /** The actor's post that caused it. */
    via: postIdField.optional(),
    createdAt: timeField,
    /** It begins its group. */
    first: z.boolean(),
    seen: z.boolean(),
    read: z.boolean(),
  }),
  // New accounts start private.
  z.strictObject({ kind: z.literal("defaultPrivate") }),
  newPostSchema.extend({
    kind: z.literal("post"),
    /** An id that Fanline gave out, to be kept. It holds the post's `createdAt`. */
    id: z.string().optional(),
    /** Identifies a row that has no `externalId`, so that importing it again adds nothing. */
    importKey: nameField.optional(),
    editedAt: timeField.nullish(),
    deleted: z.boolean().optional(),
    /** With visibility "feeds": those of its feeds whose followers it is for, if not all. */
    closedTo: z.array(nameField).max(LIMITS.feedsPerPost).optional(),
    /** The id of the repost through which a reply was given, and to whose audience it keeps. */
    via: z.string().optional(),
  }),
]);

export type TransferRecord = z.input<typeof recordSchema>;
export type ParsedRecord<Kind = TransferRecord["kind"]> = Extract<
  z.output<typeof recordSchema>,
  { kind: Kind }
>;

export interface ImportCounts {
  added: number;
  present: number;
  /** Self-follows, and rows that were since deleted, undone, blocked or erased. */
  skipped: number;
}
