import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { type ListRead, membershipOf, olderPosts } from "../../core/lists/post-walks.js";
import type { Membership, Shown } from "../../core/reads/admit.js";

/** The next `count` posts in time order, and where the rest begin. There are fewer at the end, or past a page's bounds. */
export async function nextInTime(
  read: ListRead,
  start: PostId,
  count: number,
  except: readonly PostId[] = [],
): Promise<{ posts: Shown[]; below: PostId }> {
  const [member, excepted] = [membershipOf(read), new Set(except)];
  const belongs: Membership =
    excepted.size === 0 ? member : (post, scene) => !excepted.has(post.id) && member(post, scene);
  const { rows, rest = BOTTOM } = await olderPosts(read, start, count, belongs);
  return { posts: rows, below: rest };
}
