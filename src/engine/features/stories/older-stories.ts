import type { Bookmark } from "../../../model/cursor.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { TIMELINE_LIMITS } from "../../../model/timeline.js";
import type { ListRead } from "../../core/lists/post-walks.js";
import { Fold, type Item } from "./fold.js";
import { nextInTime } from "./time-order.js";

const { cursorIds, storyLookahead } = TIMELINE_LIMITS;

/** Part of a page, and where the rest of the timeline begins. */
export interface Portion {
  items: Item[];
  rest: Bookmark;
}

/** What is left of a page. */
export interface Room {
  items: number;
  posts: number;
}

/**
 * Folds posts in time order until one has no room; the next page begins with that one. The few posts after it may
 * still join this page's stories, and the bookmark names those that did, so that they are not shown again.
 */
export async function olderStories(read: ListRead, from: Bookmark, room: Room): Promise<Portion> {
  const fold = new Fold(read.settings.storyGap);
  const early: PostId[] = [];
  let edge: PostId | undefined;
  let { below } = from;
  let taken = 0;
  let lookahead: number = storyLookahead;
  const looking = (): boolean =>
    edge === undefined || (lookahead > 0 && taken < room.posts && from.ids.length + early.length < cursorIds);

  // Each round takes or passes every post that it reads, and both are bounded.
  while (below > BOTTOM && looking()) {
    const wanted = Math.min(Math.max(room.items - fold.items.length, taken), room.posts - taken);
    const count = edge === undefined ? wanted + 1 + lookahead : lookahead;
    const next = await nextInTime(read, below, count, from.ids);
    for (const post of next.posts) {
      if (!looking()) break;
      const joined = taken < room.posts && fold.join(post);
      if (edge !== undefined) {
        lookahead--;
        if (joined) early.push(post.id);
      } else if (!joined) {
        if (taken === room.posts || fold.items.length === room.items) edge = post.id + 1n;
        else fold.begin(post);
      }
      if (joined || edge === undefined) taken++;
    }
    below = next.below;
    if (next.posts.length < count) break;
  }
  const next = edge ?? below;
  return { items: fold.items, rest: { below: next, ids: [...from.ids.filter((id) => id < next), ...early] } };
}
