import { z } from "zod";
import { dataField, nameField, timeField } from "./fields.js";
import { followSchema, newPostSchema } from "./inputs.js";

/** What an import takes and an export gives. An import only adds: it never changes what is there. */
export const recordSchema = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("account"), id: nameField, data: dataField.optional() }),
  followSchema.extend({ kind: z.literal("follow") }),
  // A remembered unfollow, which keeps a later import from bringing the follow back.
  followSchema.extend({ kind: z.literal("unfollow") }),
  newPostSchema.extend({
    kind: z.literal("post"),
    /** An id that Fanline gave out, to be kept. It holds the post's `createdAt`. */
    id: z.string().optional(),
    /** Identifies a row that has no `externalId`, so that importing it again adds nothing. */
    importKey: nameField.optional(),
    editedAt: timeField.nullish(),
    deleted: z.boolean().optional(),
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
  /** Self-follows, and rows that were since deleted or unfollowed. */
  skipped: number;
}
