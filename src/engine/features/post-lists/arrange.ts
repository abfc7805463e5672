// A page in ranked order, of stories, or both. It has two parts, either of which may be empty: what is left of the
// ranked window, in the order that the first page fixed, and then older posts in time order.

import { type Bookmark, encodeBookmark, encodeCursor } from "../../../model/cursor.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { TIMELINE_LIMITS } from "../../../model/timeline.js";
import { fieldsToUtf8 } from "../../../model/utf8.js";
import type { Chosen } from "../../core/lists/collect.js";
import { type ListRead, membershipOf } from "../../core/lists/post-walks.js";
import { admit, type Shown } from "../../core/reads/admit.js";
import type { Fallback } from "../ranking/custom-scorer.js";
import type { Ranker } from "../ranking/ranker.js";
import { Fold, type Item } from "../stories/fold.js";
import { newerStories } from "../stories/newer-stories.js";
import { olderStories, type Portion, type Room } from "../stories/older-stories.js";
import { nextInTime } from "../stories/time-order.js";

interface Start {
  /** What is left of the ranked window, and those of its posts that the reader may see now. */
  order: PostId[];
  ranked: Shown[];
  older: Bookmark;
  fallback?: Fallback;
}

async function startRanking(read: ListRead, ranker: Ranker): Promise<Start> {
  const ranking = await ranker.rank(read);
  if (typeof ranking === "string") return { ...(await resume(read)), fallback: ranking };
  const ranked = ranking.candidates.map(({ post }) => post);
  return { order: ranked.map(({ id }) => id), ranked, older: { below: ranking.below, ids: [] } };
}

/** A cursor's ids are anybody's to write, so they pass the same rules as those of any page. */
async function resume(read: ListRead): Promise<Start> {
  const { reading, query } = read;
  const { below, ids } = query.bookmark ?? { below: query.below, ids: [] };
  const order = ids.filter((id) => id >= below);
  const older = { below, ids: ids.filter((id) => id < below) };
  if (query.below < below) older.below = query.below;
  return { order, ranked: await admit(reading, order, membershipOf(read)), older };
}

/** A story stands where its best post does. A post that is hidden now keeps its place until that is reached. */
function takeRanked(
  { settings, query }: ListRead,
  { order, ranked }: Start,
): { items: Item[]; waiting: PostId[] } {
  const { limit } = query;
  const orderFrom = (post: Shown | undefined): PostId[] => (post ? order.slice(order.indexOf(post.id)) : []);
  if (!query.stories)
    return { items: ranked.slice(0, limit).map((post) => [post]), waiting: orderFrom(ranked[limit]) };

  const stories = Fold.all(ranked, settings.storyGap);
  const storyOf = new Map(stories.flatMap((item) => item.map((post) => [post, item] as const)));
  const items = [...new Set(ranked.map((post) => storyOf.get(post) as Item))].slice(0, limit);
  const shown = new Set(items.flat().map(({ id }) => id));
  return {
    items,
    waiting: orderFrom(ranked.find(({ id }) => !shown.has(id))).filter((id) => !shown.has(id)),
  };
}

async function takeOlder(read: ListRead, from: Bookmark, room: Room): Promise<Portion> {
  if (room.items === 0) return { items: [], rest: from };
  if (read.query.stories) return olderStories(read, from, room);
  const { posts, below } = await nextInTime(read, from.below, room.items, from.ids);
  return { items: posts.map((post) => [post]), rest: { below, ids: from.ids.filter((id) => id < below) } };
}

export async function arrange(read: ListRead, ranker: Ranker): Promise<Chosen<Item>> {
  const { reading, query } = read;
  if (query.newer) return newerStories(read);

  const start = await (query.rank ? startRanking(read, ranker) : resume(read));
  const { ranked, older, fallback } = start;
  const { items, waiting } = takeRanked(read, start);
  const room = { items: query.limit - items.length, posts: TIMELINE_LIMITS.storyPagePosts - ranked.length };
  const { items: olderItems, rest } = await takeOlder(read, older, room);

  const ids = waiting.concat(rest.ids);
  const next = rest.below === BOTTOM && ids.length === 0 ? null : encodeBookmark({ below: rest.below, ids });
  const fields = fallback && fieldsToUtf8({ fallback });
  return { items: items.concat(olderItems), next, newer: encodeCursor("newer", reading.position), fields };
}
