import { encodeCursor } from "../../../model/cursor.js";
import { TIMELINE_LIMITS } from "../../../model/timeline.js";
import type { Page } from "../../../model/types.js";
import { postPage } from "../../timeline/post-page.js";
import { Fold, type Item } from "./fold.js";
import type { TimelineRead } from "./time-order.js";

/** The earliest arrivals that fold into `limit` items. */
export async function newerStories({ context, reading, list, query }: TimelineRead): Promise<Page<Item>> {
  const limit = Math.min(query.limit * TIMELINE_LIMITS.storyPosts, TIMELINE_LIMITS.storyPagePosts);
  const page = await postPage(context, reading, list, { ...query, limit });
  const arrivals = page.items.toSorted((a, b) => a.arrival - b.arrival);
  const foldFirst = (count: number): Item[] => Fold.all(arrivals.slice(0, count), context.settings.storyGap);

  const all = foldFirst(arrivals.length);
  if (all.length <= query.limit) return { ...page, items: all };
  // One more post makes at most one more item, so this ends at exactly `limit` of them.
  let [fitting, tooMany] = [query.limit, arrivals.length];
  while (tooMany - fitting > 1) {
    const middle = (fitting + tooMany) >>> 1;
    if (foldFirst(middle).length <= query.limit) fitting = middle;
    else tooMany = middle;
  }
  const newer = encodeCursor("newer", (arrivals[fitting]?.arrival as number) - 1);
  return { items: foldFirst(fitting), next: null, newer, more: true };
}
