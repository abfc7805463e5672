import { LARGEST_STRETCH, LIMITS } from "../../model/limits.js";
import { BADGE_CAP } from "../../model/notifications.js";
import type { GroupQuery } from "../../ports/notification-store.js";
import type { Range } from "../../ports/store.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import { type Entry, entryPage } from "../lookups/entry-page.js";
import { withField } from "../page-json.js";
import { Reading } from "../rules/reading.js";
import { type Group, Groups } from "./groups.js";

/** A read whose cursors stop where notifications have got to, while its rules are those of now. */
class TrailingReading extends Reading {
  constructor(
    log: LogFollower,
    private readonly whole: Reading,
    position: number,
  ) {
    super(log, whole.view, position);
  }

  override confirm(): Promise<void> {
    return this.whole.confirm();
  }
}

/** Older pages go by a group's id, which never moves; `newer` goes by its latest member, so a grown one comes again. */
async function entries(groups: Groups, range: Range): Promise<Entry[]> {
  const by = range.order === "latest" ? "id" : "latest";
  const loaded = await groups.load({ ...range, by });
  const shown = loaded.filter(({ members }) => (members[0]?.position ?? 0) > range.after);
  const jsons = new Map((await groups.present(shown)).map((json, at) => [shown[at], json]));
  return loaded.map((group) => ({ since: group[by], json: jsons.get(group) }));
}

/** The unread groups that show and pass a test, from the top of a range down, until there are enough for a badge. */
async function unread(
  groups: Groups,
  range: Pick<GroupQuery, "by" | "after" | "upTo">,
  passes: (group: Group) => boolean,
): Promise<Group[]> {
  const query: GroupQuery = { ...range, order: "latest", limit: BADGE_CAP, unreadOnly: true };
  const found: Group[] = [];
  for (let scanned = 0; found.length < BADGE_CAP && scanned < LIMITS.scannedPosts; ) {
    const loaded = await groups.load(query, false);
    found.push(...loaded.filter((group) => group.members.length > 0 && passes(group)));
    if (loaded.length < query.limit) break;
    scanned += loaded.length;
    query.upTo = (loaded.at(-1) as Group)[query.by] - 1;
    query.limit = Math.min(LARGEST_STRETCH, query.limit * 2);
  }
  return found.slice(0, BADGE_CAP);
}

async function badge(groups: Groups): Promise<string> {
  const { position, marks } = groups;
  const all = await unread(groups, { by: "id", after: 0, upTo: position }, () => true);
  let unseen = all.filter(({ seen }) => !seen);
  // An old group can be unseen below a full badge of those that are seen.
  if (all.length === BADGE_CAP && unseen.length < BADGE_CAP) {
    const range = {
      by: "latest",
      after: Math.max(marks.id, marks.latest),
      upTo: Number.MAX_SAFE_INTEGER,
    } as const;
    unseen = await unread(groups, range, ({ seen, id }) => !seen && id <= position);
  }
  return `"unseen":${unseen.length},"unread":${all.length}`;
}

export async function notificationPage(
  context: Context,
  log: LogFollower,
  reading: Reading,
  query: { limit?: number; cursor?: string | null },
): Promise<string> {
  const groups = await Groups.open(context, reading);
  const counts = await badge(groups);
  const trailing = new TrailingReading(log, reading, groups.position);
  return withField(await entryPage(trailing, query, (range) => entries(groups, range)), counts);
}
