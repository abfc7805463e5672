import { LIMITS } from "../../../model/limits.js";
import type { Range } from "../../../ports/store.js";
import { type Entry, entryPage } from "../../core/lists/entry-page.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Context } from "../../core/parts.js";
import { Reading } from "../../core/reads/reading.js";
import { bytesShown } from "../../core/rules/admit.js";
import { withField } from "../../page-json.js";
import type { Badges } from "./badge.js";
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

/**
 * Older pages go by a group's id, which never moves; `newer` goes by its latest member, so a grown one comes again.
 * It stops at the first group that no page could hold, so that the posts of the rest are not loaded.
 */
async function entries(groups: Groups, range: Range, pageItems: number): Promise<Entry[]> {
  const by = range.order === "latest" ? "id" : "latest";
  const [passed, shown]: [Group[], Group[]] = [[], []];
  let bytes = 0;
  for (const group of await groups.load({ ...range, by })) {
    if (shown.length > pageItems || bytes > LIMITS.pageBytes) break;
    passed.push(group);
    if ((group.members[0]?.position ?? 0) <= range.after) continue;
    shown.push(group);
    if (group.shown) bytes += bytesShown(group.shown);
  }
  const jsons = new Map((await groups.present(shown)).map((json, at) => [shown[at], json]));
  return passed.map((group) => ({ since: group[by], json: jsons.get(group) }));
}

export async function notificationPage(
  context: Context,
  log: LogFollower,
  badges: Badges,
  reading: Reading,
  query: { limit?: number; cursor?: string | null },
): Promise<string> {
  const groups = await Groups.open(context, reading);
  const { unseen, unread } = await badges.of(groups);
  const trailing = new TrailingReading(log, reading, groups.position);
  const { limit = LIMITS.defaultPageItems } = query;
  const page = await entryPage(trailing, query, (range) => entries(groups, range, limit));
  return withField(page, `"unseen":${unseen},"unread":${unread}`);
}
