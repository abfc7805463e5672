import { z } from "zod";
import { pageOptionsSchema } from "../../model/inputs.js";
import {
  BADGE_CAP,
  markReadSchema,
  markSeenSchema,
  NOTIFICATION_TYPES,
  type NotificationGroup,
} from "../../model/notifications.js";
import { noContent, type Route, route } from "../route.js";
import { PAGE_FIELDS, postSchema } from "../schemas.js";

const groupSchema = z.object({
  id: z.string(),
  type: z.enum(NOTIFICATION_TYPES),
  actors: z.array(z.string()).describe("The latest few, the latest first."),
  count: z.int().describe("How many actors there are."),
  post: postSchema.optional(),
  kind: z.string().optional().describe("A reaction's kind."),
  updatedAt: z.string().meta({ format: "date-time" }),
  seen: z.boolean(),
  read: z.boolean(),
}) satisfies z.ZodType<NotificationGroup>;

const badgeField = z
  .int()
  .max(BADGE_CAP)
  .describe(`Groups in the whole list; ${BADGE_CAP} means that many or more.`);

const pageSchema = z.object({
  items: z.array(groupSchema),
  ...PAGE_FIELDS,
  unseen: badgeField,
  unread: badgeField,
});

export const notificationRoutes: Route[] = [
  route({
    method: "GET",
    path: "/v1/accounts/{id}/notifications",
    name: "notifications",
    summary: "An account's notifications, in groups, with its badge",
    access: "owner",
    query: pageOptionsSchema,
    responses: { 200: ["A page, newest first", pageSchema] },
    handle: ({ params, query }, { engine }) => engine.notifications.page(params.id, query),
  }),
  route({
    method: "POST",
    path: "/v1/accounts/{id}/notifications/seen",
    name: "markSeen",
    summary: "Mark notifications as seen, up to a place",
    access: "owner",
    body: markSeenSchema,
    example: { upTo: "n0000000000000000" },
    responses: { 204: ["Done, now or before"] },
    handle: ({ params, body }, { engine }) => noContent(engine.notifications.markSeen(params.id, body)),
  }),
  route({
    method: "POST",
    path: "/v1/accounts/{id}/notifications/read",
    name: "markRead",
    summary: "Mark groups of notifications as read",
    access: "owner",
    body: markReadSchema,
    example: { ids: ["1"] },
    responses: { 204: ["Done, now or before"] },
    handle: ({ params, body }, { engine }) => noContent(engine.notifications.markRead(params.id, body)),
  }),
];
