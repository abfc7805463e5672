import { z } from "zod";
import type { AccountKey, Position } from "../../../model/change.js";
import { decodeCursor, newerPosition } from "../../../model/cursor.js";
import { FanlineError } from "../../../model/errors.js";
import { byAccountSchema, pageOptionsSchema } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import {
  type NotificationGroup,
  type NotificationPage,
  notificationPageSchema,
} from "../../../model/notifications.js";
import { readingAs } from "../../../model/principal.js";
import { fieldsToUtf8, toUtf8 } from "../../../model/utf8.js";
import type { SeenMarks } from "../../../ports/notification-store.js";
import { ownerFor } from "../../core/access.js";
import { accountKeysIn } from "../../core/caches/account-keys.js";
import { type EntryList, entryPage } from "../../core/lists/entry-page.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import { defineOperation } from "../../core/operation.js";
import { bytesShown } from "../../core/reads/admit.js";
import { NOBODY } from "../../core/rules/viewer.js";
import type { Uses } from "../../core/services.js";
import type { Badge } from "./badge.js";
import { type Group, Groups } from "./groups.js";
import type { Notifier } from "./notifier.js";

const GROUP_ID = /^[1-9]\d{0,14}$/;
const NOT_AN_ID = "must be a notification's id, which is a string of digits";

type Needed = Uses<"notificationStore" | "readings" | "log"> & { notifier: Notifier };

const common = { access: "owner", tag: "Notifications" } as const;

function marksOf(upTo: string, position: Position): SeenMarks {
  if (GROUP_ID.test(upTo) && Number(upTo) <= position) return { id: Number(upTo), latest: 0 };
  if (upTo.startsWith("n"))
    return { id: 0, latest: newerPosition(decodeCursor(upTo, "olderEntries"), position) };
  throw new FanlineError(
    "invalid_input",
    "upTo must be a notification's id, or the `newer` of a page of them",
  );
}

async function recipientOf(log: LogFollower, name: string): Promise<AccountKey> {
  return (await accountKeysIn(await log.catchUp()).find(name)) ?? NOBODY;
}

function listOf(groups: Groups, badge: Badge): EntryList<Group, NotificationGroup> {
  return {
    // Cursors stop where notifications have got to, while the rules are those of now.
    position: groups.position,
    async load(range) {
      // Older pages go by a group's id, which never moves. `newer` goes by its latest member, so a grown one comes again.
      const by = range.order === "latest" ? "id" : "latest";
      const shows = ({ members }: Group): boolean => (members[0]?.position ?? 0) > range.after;
      return (await groups.load({ ...range, by })).map((group) => ({
        since: group[by],
        row: shows(group) ? group : undefined,
      }));
    },
    bytesOf: ({ shown }) => (shown ? bytesShown(shown) : 0),
    item: (group, facts) => toUtf8(groups.jsonOf(group, facts)),
    fields: () => fieldsToUtf8(badge),
  };
}

/** The account's notifications, in groups, the newest first. They trail the writes by under a second. */
export const notifications = defineOperation({
  ...common,
  kind: "read",
  summary: "An account's notifications, in groups, the newest first, with its badge",
  route: "GET /v1/accounts/{id:account}/notifications",
  args: ["account", "...options"],
  input: pageOptionsSchema.extend(byAccountSchema.shape),
  output: notificationPageSchema as z.ZodType<NotificationPage>,
  run({ notificationStore, readings, notifier }: Needed, principal, input) {
    ownerFor(principal, input, "notifications");
    return readings.run(readingAs(input.account), async (reading) => {
      const groups = await Groups.open(notificationStore, reading);
      return entryPage(reading, input, listOf(groups, await notifier.badges.of(groups)));
    });
  },
});

/** Marks as seen all that a page's `newer` cursor covers; or a group, by its id, and all below it. */
export const markSeen = defineOperation({
  ...common,
  kind: "action",
  summary: "Mark notifications as seen, up to a place",
  route: "POST /v1/accounts/{id:account}/notifications/seen",
  args: ["account", "upTo"],
  input: byAccountSchema.extend({ upTo: z.string().describe("A page's `newer` cursor, or a group's id.") }),
  example: { upTo: "n0000000000000000" },
  async run({ notificationStore, log, notifier }: Needed, _, { account, upTo }) {
    const recipient = await recipientOf(log, account);
    const { position, seen } = await notificationStore.standing(recipient);
    await notifier.marker.seen(recipient, seen, marksOf(upTo, position));
  },
});

/** Marks groups as read, and so as seen. */
export const markRead = defineOperation({
  ...common,
  kind: "action",
  summary: "Mark groups of notifications as read",
  route: "POST /v1/accounts/{id:account}/notifications/read",
  args: ["account", "ids"],
  input: byAccountSchema.extend({
    ids: z.array(z.string(NOT_AN_ID).regex(GROUP_ID, NOT_AN_ID)).max(LIMITS.writesPerBatch),
  }),
  example: { ids: ["1"] },
  async run({ log, notifier }: Needed, _, { account, ids }) {
    if (ids.length > 0) await notifier.marker.read(await recipientOf(log, account), ids.map(Number));
  },
});
