import { encodeCursor } from "../../model/cursor.js";
import { LARGEST_STRETCH, LIMITS } from "../../model/limits.js";
import type { PostId } from "../../model/post-id.js";
import type { Page } from "../../model/types.js";
import { admit, bytesShown, type Membership, type Shown } from "../rules/admit.js";
import type { Reading } from "../rules/reading.js";
import type { PostList } from "./post-list.js";

/** The `limit` earliest arrivals after a position, in feed order. */
export async function newerPage(
  reading: Reading,
  list: PostList,
  belongs: Membership,
  start: number,
  limit: number,
): Promise<Page<Shown>> {
  const { position } = reading;
  const items: Shown[] = [];
  const finish = (upTo: number, more: boolean): Page<Shown> => ({
    items: items.sort((a, b) => (a.id < b.id ? 1 : -1)),
    next: null,
    newer: encodeCursor("newer", upTo),
    more,
  });

  let after = start;
  for (let scanned = 0, bytes = 0; scanned < LIMITS.scannedPosts; ) {
    const count = Math.min(LARGEST_STRETCH, limit + 1 + scanned);
    const arrivals = await list.arrivals(after, count);
    const ids = [...new Set(arrivals.map(([id]) => id))];
    for (const post of await admit(reading, ids, belongs, LIMITS.pageBytes)) {
      bytes += bytesShown(post);
      if (items.length === limit || bytes > LIMITS.pageBytes) return finish(post.arrival - 1, true);
      items.push(post);
    }
    if (arrivals.length < count) return finish(position, false);
    after = (arrivals.at(-1) as [PostId, number])[1];
    scanned += count;
  }
  return finish(after, true);
}
