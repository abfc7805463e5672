import { encodeCursor } from "../../model/cursor.js";
import { LIMITS } from "../../model/limits.js";
import { BOTTOM, type PostId } from "../../model/post-id.js";
import type { Page } from "../../model/types.js";
import { Scan } from "../core/lists/collect.js";
import type { PostList } from "../core/lists/post-list.js";
import type { Context } from "../core/parts.js";
import type { Reading } from "../core/reads/reading.js";
import { admit, bytesShown, type Membership, type Shown } from "../core/rules/admit.js";

/** Walks down from an id a stretch at a time: from the caches while they can vouch for it, then from the store. */
export async function olderPage(
  { counters }: Context,
  reading: Reading,
  list: PostList,
  belongs: Membership,
  start: PostId,
  limit: number,
): Promise<Page<Shown>> {
  const items: Shown[] = [];
  const newer = encodeCursor("newer", reading.position);
  let below = start;
  let useCaches = true;
  const scan = new Scan(reading);
  for (let bytes = 0; below > BOTTOM; ) {
    if (scan.spent) return { items, next: encodeCursor("olderPosts", below), newer };
    // One more than the page holds tells whether it is the last. The more that was passed over, the wider the net.
    const count = scan.stretch(limit + 1 - items.length + 2 * (scan.posts - items.length));
    const merging = useCaches ? list.cached(below, count) : undefined;
    let stretch = merging instanceof Promise ? await merging : merging;
    if (!stretch || stretch.floor >= below) {
      useCaches = false;
      counters.storeFallbacks++;
      stretch = await list.stored(below, count);
    }
    counters.postLookups += stretch.ids.length;
    const admitting = admit(reading, stretch.ids, belongs, LIMITS.pageBytes);
    for (const post of admitting instanceof Promise ? await admitting : admitting) {
      bytes += bytesShown(post);
      if (items.length === limit || bytes > LIMITS.pageBytes) {
        return { items, next: encodeCursor("olderPosts", (items.at(-1) as Shown).id), newer };
      }
      items.push(post);
    }
    const turn = scan.passed(stretch.ids.length);
    if (turn) await turn;
    below = stretch.floor;
  }
  return { items, next: null, newer };
}
