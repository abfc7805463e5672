import { z } from "zod";
import { cursorsSchema, isoTime, postSchema } from "./types.js";

export const NOTIFICATION_TYPES = ["follow", "request", "reply", "repost", "reaction", "mention"] as const;

export type NotificationType = (typeof NOTIFICATION_TYPES)[number];

/** How many of a group's actors are named. */
export const NAMED_ACTORS = 3;
/** Where `unseen` and `unread` stop counting. */
export const BADGE_CAP = 1_000;

const groupSchema = z.object({
  id: z.string(),
  type: z.enum(NOTIFICATION_TYPES),
  actors: z.array(z.string()).describe(`The latest ${NAMED_ACTORS}, the latest first.`),
  count: z.int().describe("How many actors there are."),
  post: postSchema
    .optional()
    .describe("For a reaction or a bare repost, the reader's post; otherwise the actor's."),
  kind: z.string().optional().describe("A reaction's kind."),
  updatedAt: isoTime.describe("When the latest of the actors acted."),
  seen: z.boolean(),
  read: z.boolean(),
});

const badgeField = z
  .int()
  .max(BADGE_CAP)
  .describe(`Groups in the whole list; ${BADGE_CAP} means that many or more.`);

export const notificationPageSchema = cursorsSchema.extend({
  items: z.array(groupSchema),
  unseen: badgeField,
  unread: badgeField,
});

/** One line of an account's notifications: "A and 12 others liked your post". */
export interface NotificationGroup extends z.output<typeof groupSchema> {}
export interface NotificationPage extends z.output<typeof notificationPageSchema> {}

/** The body of a webhook. One is sent for each actor that joins a group. */
export interface NotificationWebhook {
  type: "notification.created";
  /** When `actor` acted. */
  timestamp: string;
  data: { account: string; actor: string; notification: NotificationGroup };
}
