import { countBelow } from "../../../model/id-window.js";
import type { ParsedPostRef } from "../../../model/inputs.js";
import type { Explanation } from "../../../model/types.js";
import { carriersOf, type PostRow } from "../../../ports/rows.js";
import { Timeline } from "../../core/lists/post-list.js";
import { parseTimelineQuery } from "../../core/lists/post-query.js";
import type { Context } from "../../core/parts.js";
import { Facts } from "../../core/reads/facts.js";
import { resolveRef } from "../../core/reads/posts.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Viewer } from "../../core/rules/viewer.js";
import { whyHidden, whyLeftOut } from "../../core/rules/visibility.js";
import type { Ranker } from "../ranking/ranker.js";

const DETAILS: Record<Explanation["reason"], string> = {
  own: "The reader wrote it.",
  follows_author: "The reader follows its author.",
  follows_feed: "The reader follows, or is, one of its feeds.",
  not_found: "There is no such post.",
  deleted: "It was deleted.",
  erased: "Its author was erased.",
  blocked: "The reader has blocked its author, or been blocked by it.",
  private_author: "Its author is private, and the reader is not a follower.",
  followers_only: "It is for its author's followers, and the reader is not one.",
  feeds_only: "It is for the followers of its feeds, and the reader follows none of them.",
  parent_hidden: "The reader may not see the post that it replies to or repeats.",
  original_gone: "The post that it repeats is gone.",
  not_followed: "The reader follows neither its author nor any of its feeds.",
  muted: "The reader has muted an account that carries it or its original, or the one that it answers.",
  reply_to_stranger: "It replies to an account that the reader does not follow.",
};

/** Where this reader's next page would get the post from. */
function deliveryOf({ view, state, fresh }: Reading, post: PostRow): Pick<Explanation, "route" | "via"> {
  const { tail } = view;
  if (!state || post.id < state.inbox.floor) return { route: "pulled", via: "database" };
  if (fresh || post.arrival <= state.builtAt) return { route: "pulled", via: "rebuild" };
  const at = countBelow(state.inbox, post.id);
  if (at < state.inbox.size && state.inbox.ids[at] === post.id) return { route: "pushed", via: "inbox" };
  const waiting = carriersOf(post).some((source) => tail.waitingFrom(source)?.includes(post.id));
  return { route: "pulled", via: waiting ? "waiting" : "author_index" };
}

function reasonFor(
  reading: Reading,
  viewer: Viewer,
  post: PostRow,
  facts: Facts,
): Omit<Explanation, "detail"> {
  const absent = whyHidden(reading, post, facts) ?? whyLeftOut(reading, viewer, post, facts);
  if (absent) return { visible: false, reason: absent };
  const reason =
    post.author === viewer.key ? "own" : viewer.follows(post.author) ? "follows_author" : "follows_feed";
  return { visible: true, reason, ...deliveryOf(reading, post) };
}

/** Why a post is or is not in the viewer's timeline, by the very rules that make its pages. */
export async function explain(
  context: Context,
  reading: Reading,
  ref: ParsedPostRef,
  ranker: Ranker,
  account: string,
): Promise<Explanation> {
  const id = await resolveRef(context, reading, ref);
  const verdict = await Facts.gather((facts): Omit<Explanation, "detail"> => {
    const post = id === undefined ? undefined : facts.get(reading.view.rows.posts, id);
    return post
      ? reasonFor(reading, reading.viewer as Viewer, post, facts)
      : { visible: false, reason: "not_found" };
  });
  const explanation = { ...verdict, detail: DETAILS[verdict.reason] };
  if (!verdict.visible || id === undefined) return explanation;
  const firstPage = { context, reading, list: new Timeline(context, reading), query: parseTimelineQuery() };
  const score = await ranker.scoreOf(firstPage, account, id);
  return score ? { ...explanation, score } : explanation;
}
