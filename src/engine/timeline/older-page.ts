import { encodeCursor } from "../../model/cursor.js";
import { LIMITS } from "../../model/limits.js";
import { BOTTOM, type PostId } from "../../model/post-id.js";
import type { Context } from "../context.js";
import type { Slice } from "../page-json.js";
import { Candidates } from "./candidates.js";
import type { Reading } from "./reading.js";
import { isShown, type LivePost } from "./rules.js";

const LARGEST_STRETCH = 1_000;

/** Walks down from an id a stretch at a time: from the caches while they can vouch for it, then from the store. */
export async function olderPage(
  { store, counters }: Context,
  reading: Reading,
  start: PostId,
  limit: number,
): Promise<Slice<LivePost>> {
  const items: LivePost[] = [];
  const newer = encodeCursor("newer", reading.position);
  let below = start;
  let useCaches = true;
  for (let scanned = 0; below > BOTTOM; ) {
    if (scanned >= LIMITS.scannedPosts) return { items, next: encodeCursor("olderPosts", below), newer };
    // One more than the page holds tells whether it is the last. The more that was passed over, the wider the net.
    const count = Math.min(LARGEST_STRETCH, limit + 1 - items.length + 2 * (scanned - items.length));
    const merging = useCaches ? reading.cached(below, count) : undefined;
    let stretch = merging instanceof Promise ? await merging : merging;
    if (!stretch || stretch.floor >= below) {
      useCaches = false;
      counters.storeFallbacks++;
      stretch = new Candidates(below, count, await store.posts.newest(reading.sources, below, count));
    }
    const hydrating = reading.view.posts.get(stretch.ids);
    for (const post of hydrating instanceof Promise ? await hydrating : hydrating) {
      if (!isShown(reading, post)) continue;
      if (items.length === limit) {
        return { items, next: encodeCursor("olderPosts", (items[limit - 1] as LivePost).id), newer };
      }
      items.push(post);
    }
    scanned += Math.max(1, stretch.ids.length);
    below = stretch.floor;
  }
  return { items, next: null, newer };
}
