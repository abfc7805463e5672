import { encodeCursor } from "../../../model/cursor.js";
import { firstWhere } from "../../../model/search.js";
import { TIMELINE_LIMITS } from "../../../model/timeline.js";
import type { Page } from "../../../model/types.js";
import { type ListRead, postsInTime } from "../../core/lists/post-walks.js";
import { Fold, type Item } from "./fold.js";

/** The earliest arrivals that fold into `limit` items. */
export async function newerStories(read: ListRead): Promise<Page<Item>> {
  const { query, settings } = read;
  const limit = Math.min(query.limit * TIMELINE_LIMITS.storyPosts, TIMELINE_LIMITS.storyPagePosts);
  const page = await postsInTime(read, limit);
  const arrivals = page.items.toSorted((a, b) => a.arrival - b.arrival);
  const foldFirst = (count: number): Item[] => Fold.all(arrivals.slice(0, count), settings.storyGap);

  const all = foldFirst(arrivals.length);
  if (all.length <= query.limit) return { ...page, items: all };
  // One more post makes at most one more item, so this ends at exactly `limit` of them.
  const fitting = firstWhere(arrivals.length, (count) => foldFirst(count + 1).length > query.limit);
  const newer = encodeCursor("newer", (arrivals[fitting]?.arrival as number) - 1);
  return { items: foldFirst(fitting), next: null, newer, more: true };
}
