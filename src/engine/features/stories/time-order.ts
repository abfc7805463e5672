import { decodeCursor } from "../../../model/cursor.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import type { PostList } from "../../core/lists/post-list.js";
import type { TimelineQuery } from "../../core/lists/post-query.js";
import type { Context } from "../../core/parts.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Membership, Shown } from "../../core/rules/admit.js";
import { olderPage } from "../../timeline/older-page.js";
import { membershipOf } from "../../timeline/post-page.js";

/** One read of the exact timeline, over which ranked order and stories are views. */
export interface TimelineRead {
  context: Context;
  reading: Reading;
  list: PostList;
  query: TimelineQuery;
}

export interface Stretch {
  /** Newest first. */
  posts: Shown[];
  /** Where the rest begins; `BOTTOM` if there is none. */
  below: PostId;
}

/** The next `count` posts in time order. There are fewer only at the end, or if the budget of posts or of bytes ran out. */
export async function readStretch(
  { context, reading, list, query }: TimelineRead,
  below: PostId,
  count: number,
  except: readonly PostId[] = [],
): Promise<Stretch> {
  const member = membershipOf(list, query);
  const excepted = new Set(except);
  const belongs: Membership =
    excepted.size === 0 ? member : (post, facts) => !excepted.has(post.id) && member(post, facts);
  const { items, next } = await olderPage(context, reading, list, belongs, below, count);
  return { posts: items, below: next === null ? BOTTOM : decodeCursor(next, "olderPosts").place };
}
