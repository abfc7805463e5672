import { z } from "zod";
import type { AccountId, PageOptions } from "./inputs.js";
import { LIMITS } from "./limits.js";
import type { Page, Post } from "./types.js";

export const NOTIFICATION_TYPES = ["follow", "request", "reply", "repost", "reaction", "mention"] as const;

export type NotificationType = (typeof NOTIFICATION_TYPES)[number];

/** How many of a group's actors are named. */
export const NAMED_ACTORS = 3;
/** Where `unseen` and `unread` stop counting. */
export const BADGE_CAP = 1_000;

/** One line of an account's notifications: "A and 12 others liked your post". */
export interface NotificationGroup {
  id: string;
  type: NotificationType;
  /** The latest three, the latest first. */
  actors: string[];
  /** How many actors there are. */
  count: number;
  /** For a reaction or a bare repost, the reader's own post; for a reply, a quote or a mention, that post. */
  post?: Post;
  /** For a reaction: its kind. */
  kind?: string;
  /** When the latest of the actors acted. */
  updatedAt: string;
  seen: boolean;
  read: boolean;
}

export interface NotificationPage extends Page<NotificationGroup> {
  /** How many groups of the whole list are not seen, up to 1,000. */
  unseen: number;
  /** How many are not read, up to 1,000. */
  unread: number;
}

/** The body of a webhook. One is sent for each actor that joins a group. */
export interface NotificationWebhook {
  type: "notification.created";
  /** When `actor` acted. */
  timestamp: string;
  data: { account: string; actor: string; notification: NotificationGroup };
}

export const GROUP_ID = /^[1-9]\d{0,14}$/;

const NOT_AN_ID = "must be a notification's id, which is a string of digits";

export const markSeenSchema = z.strictObject({
  upTo: z.string().describe("A page's `newer` cursor, or a group's id."),
});

export const markReadSchema = z.strictObject({
  ids: z.array(z.string(NOT_AN_ID).regex(GROUP_ID, NOT_AN_ID)).max(LIMITS.writesPerBatch),
});

export interface NotificationApi {
  /** The account's notifications, in groups, the newest first. They trail the writes by under a second. */
  notifications(account: AccountId, options?: PageOptions): Promise<NotificationPage>;
  /** Marks as seen all that a page's `newer` cursor covers; or a group, by its id, and all below it. */
  markSeen(account: AccountId, upTo: string): Promise<void>;
  /** Marks groups as read, and so as seen. */
  markRead(account: AccountId, ids: string[]): Promise<void>;
}
