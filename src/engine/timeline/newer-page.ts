import { encodeCursor } from "../../model/cursor.js";
import { LIMITS } from "../../model/limits.js";
import type { PostId } from "../../model/post-id.js";
import type { Context } from "../context.js";
import type { Slice } from "../page-json.js";
import type { Reading } from "./reading.js";
import { isShown, type LivePost } from "./rules.js";

const LARGEST_STRETCH = 1_000;

/** The `limit` earliest arrivals after a position, in feed order. */
export async function newerPage(
  { store }: Context,
  reading: Reading,
  start: number,
  below: PostId,
  limit: number,
): Promise<Slice<LivePost>> {
  const { view, position } = reading;
  const items: LivePost[] = [];
  const finish = (upTo: number, more: boolean): Slice<LivePost> => ({
    items: items.sort((a, b) => (a.id < b.id ? 1 : -1)),
    next: null,
    newer: encodeCursor("newer", upTo),
    more,
  });
  // Most polls end here, with no query: none of the sources has posted since.
  const sources =
    start < view.loadedAt
      ? reading.sources
      : reading.sources.filter((source) => view.arrivals.at(source) > start);
  if (sources.length === 0) return finish(position, false);

  let after = start;
  for (let scanned = 0; scanned < LIMITS.scannedPosts; ) {
    const count = Math.min(LARGEST_STRETCH, limit + 1 + scanned);
    const arrivals = await store.posts.arrivals(sources, after, position, count);
    const ids = [...new Set(arrivals.map(([id]) => id))];
    for (const post of await view.posts.get(ids)) {
      if (!isShown(reading, post) || post.id >= below) continue;
      if (items.length === limit) return finish(post.arrival - 1, true);
      items.push(post);
    }
    if (arrivals.length < count) return finish(position, false);
    after = (arrivals.at(-1) as [PostId, number])[1];
    scanned += count;
  }
  return finish(after, true);
}
