import type { AccountKey } from "../../../model/change.js";
import type { Signals } from "../../../model/explanation.js";
import { type PostId, timeOf } from "../../../model/post-id.js";
import { postsIn } from "../../core/caches/post-caches.js";
import { indexesIn } from "../../core/caches/source-indexes.js";
import type { Shown } from "../../core/reads/admit.js";
import { Facts } from "../../core/reads/facts.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Viewer } from "../../core/rules/viewer.js";
import { type RecentReactions, recentReactionsIn, talliesIn } from "../reactions/caches.js";
import { repeatedBy } from "../stories/fold.js";

/** How many of the reader's own newest posts are searched for replies and reposts. */
const OWN_POSTS = 50;

type Counts = Map<AccountKey, number>;

function countOne(counts: Counts, author: AccountKey): void {
  counts.set(author, (counts.get(author) ?? 0) + 1);
}

/** Counts are cached by row. A reader's row is replaced when it reacts, so they never need to be invalidated. */
const reactedCounts = new WeakMap<RecentReactions, Counts>();

/** Counts posts, so that five kinds of reaction to one weigh no more than a like. */
function reactedTo(recent: RecentReactions): Counts {
  let counts = reactedCounts.get(recent);
  if (!counts) {
    counts = new Map();
    for (const [reaction] of recent.byPost.values()) if (reaction) countOne(counts, reaction.author);
    reactedCounts.set(recent, counts);
  }
  return counts;
}

function answered({ view }: Reading, reader: AccountKey, facts: Facts): Counts {
  const counts: Counts = new Map();
  const own = indexesIn(view).get(reader);
  for (let at = Math.max(0, (own?.size ?? 0) - OWN_POSTS); own && at < own.size; at++) {
    const post = facts.get(postsIn(view).outlines, own.ids[at] as PostId);
    if (post?.thread && post.json !== null && post.author === reader)
      countOne(counts, post.thread.parent.author);
  }
  return counts;
}

/** One for each post. All of it comes from rows that the log keeps current, so a warm read makes no query. */
export async function signalsOf(
  reading: Reading,
  posts: readonly Shown[],
  nowMs: number,
): Promise<Signals[]> {
  const { view } = reading;
  const reader = (reading.viewer as Viewer).key;
  await indexesIn(view).load(reader);
  return Facts.gather((facts) => {
    const recent = facts.get(recentReactionsIn(view), reader);
    const reacted = recent && reactedTo(recent);
    const replied = answered(reading, reader, facts);
    return posts.map((post): Signals => {
      const { id, author, original } = post;
      const tally = facts.get(talliesIn(view), original && repeatedBy(post) ? original.id : id);
      let reactions = 0;
      if (tally) for (const kind of tally.reactions) reactions += kind[1];
      return {
        ageMs: Math.max(0, nowMs - timeOf(id)),
        reactions,
        replies: tally?.replies ?? 0,
        reposts: tally?.reposts ?? 0,
        interactions: author === reader ? 0 : (reacted?.get(author) ?? 0) + (replied.get(author) ?? 0),
      };
    });
  });
}
