// The badge counts up to a thousand groups on every page, so it has to be cheap. The store is asked for them only when
// they or the reader's relations have changed. As with inboxes, that cache only proposes: the rules judge the posts
// at each read.

import { LARGEST_STEP, LIMITS } from "../../../model/limits.js";
import { BADGE_CAP } from "../../../model/notifications.js";
import type { PostId } from "../../../model/post-id.js";
import { isSeen } from "../../../ports/notification-store.js";
import type { View } from "../../core/log/view.js";
import type { Groups } from "./groups.js";
import { type UnreadGroups, type UnreadQuery, unreadGroupsIn, unreadKey } from "./unread-groups.js";

export interface Badge {
  unseen: number;
  unread: number;
}

async function unreadOf(
  { reading: { view }, viewer, version }: Groups,
  query: UnreadQuery,
): Promise<UnreadGroups> {
  const cache = unreadGroupsIn(view);
  const key = unreadKey(viewer.key, viewer.avoidedCount, query, version, view.relationsChangedAt(viewer.key));
  const get = async (): Promise<UnreadGroups> => (await cache.getAll([key]))[0] as UnreadGroups;
  const unread = await get();
  if (!unread.hasAnyOf(view.erased)) return unread;
  // An actor in the cached groups was erased. Load them again, as another member may keep its group showing.
  if (cache.get(key) === unread) cache.invalidate(key);
  return get();
}

/** Counts the unread groups that show, from the top of a range down, until one of the counts is full. */
async function count(
  groups: Groups,
  range: Pick<UnreadQuery, "by" | "after">,
  until: keyof Badge,
): Promise<Badge> {
  const query: UnreadQuery = { ...range, upTo: Number.MAX_SAFE_INTEGER, limit: LARGEST_STEP };
  const badge = { unseen: 0, unread: 0 };
  for (let scanned = 0; badge[until] < BADGE_CAP && scanned < LIMITS.scannedPosts; scanned += query.limit) {
    const unread = await unreadOf(groups, query);
    const candidates = unread.candidates();
    const ids: PostId[] = [];
    for (const { post, via } of candidates) {
      if (post !== null) ids.push(post);
      if (via !== null) ids.push(via);
    }
    const shown = await groups.posts(ids);
    let counted = 0;
    for (const { id, seenTo, post, position, via } of candidates) {
      if (id === counted || id > groups.position) continue;
      if ((post !== null && !shown.has(post)) || (via !== null && !shown.has(via))) continue;
      counted = id;
      badge.unread++;
      if (!isSeen({ id, seenTo, read: false }, position, groups.marks)) badge.unseen++;
    }
    if (unread.scanned < query.limit) break;
    query.upTo = unread.below - 1;
  }
  return badge;
}

async function countBoth(groups: Groups): Promise<Badge> {
  let { unseen, unread } = await count(groups, { by: "id", after: 0 }, "unread");
  // The first count stopped at the cap, and may have missed older groups that have a new, unseen member.
  if (unread >= BADGE_CAP && unseen < BADGE_CAP) {
    const after = Math.max(groups.marks.id, groups.marks.latest);
    ({ unseen } = await count(groups, { by: "latest", after }, "unseen"));
  }
  return { unseen: Math.min(unseen, BADGE_CAP), unread: Math.min(unread, BADGE_CAP) };
}

/** Reads of one account at one moment share a count, so its memory does not grow with the number of them. */
export class Badges {
  private readonly counting = new WeakMap<View, Map<string, Promise<Badge>>>();

  of(groups: Groups): Promise<Badge> {
    const { reading, viewer, position, version, marks } = groups;
    const counting = this.counting.get(reading.view) ?? new Map<string, Promise<Badge>>();
    this.counting.set(reading.view, counting);
    const key = [viewer.key, reading.position, position, version, marks.id, marks.latest].join();
    // A shared count may fail only because its own caller hung up, so the next waiter then counts for itself.
    const shared = counting.get(key)?.catch(() => this.of(groups));
    if (shared) return shared;
    const badge = countBoth(groups).finally(() => counting.delete(key));
    counting.set(key, badge);
    return badge;
  }
}
