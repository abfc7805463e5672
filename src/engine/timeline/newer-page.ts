import { encodeCursor } from "../../model/cursor.js";
import { LIMITS } from "../../model/limits.js";
import type { PostId } from "../../model/post-id.js";
import type { Page } from "../../model/types.js";
import { Scan } from "../core/lists/collect.js";
import type { PostList } from "../core/lists/post-list.js";
import type { Reading } from "../core/reads/reading.js";
import { admit, bytesShown, type Membership, type Shown } from "../core/rules/admit.js";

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
  const scan = new Scan(reading);
  for (let bytes = 0; !scan.spent; ) {
    const count = scan.stretch(limit + 1 + scan.posts);
    const arrivals = await list.arrivals(after, count);
    const ids = [...new Set(arrivals.map(([id]) => id))];
    for (const post of await admit(reading, ids, belongs, LIMITS.pageBytes)) {
      bytes += bytesShown(post);
      if (items.length === limit || bytes > LIMITS.pageBytes) return finish(post.arrival - 1, true);
      items.push(post);
    }
    if (arrivals.length < count) return finish(position, false);
    after = (arrivals.at(-1) as [PostId, number])[1];
    await scan.passed(count);
  }
  return finish(after, true);
}
