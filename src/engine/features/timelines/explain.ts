import { type Explanation, explanationSchema } from "../../../model/explanation.js";
import { countBelow } from "../../../model/id-window.js";
import { byAccountSchema, byPostSchema } from "../../../model/inputs.js";
import { readingAs } from "../../../model/principal.js";
import { carriersOf, type PostRow } from "../../../ports/rows.js";
import { toPostQuery } from "../../core/lists/post-query.js";
import { defineOperation } from "../../core/operation.js";
import { Facts } from "../../core/reads/facts.js";
import { resolveRef } from "../../core/reads/posts.js";
import { ReadScene } from "../../core/reads/read-scene.js";
import type { Viewer } from "../../core/rules/viewer.js";
import { whyHidden, whyLeftOut } from "../../core/rules/visibility.js";
import type { Inbox } from "../../delivery/inboxes/openers.js";
import { TimelineList, type TimelineServices } from "./timeline.js";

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
function deliveryOf({ state, tail }: Inbox, post: PostRow): Pick<Explanation, "route" | "via"> {
  if (post.id < state.inbox.floor) return { route: "pulled", via: "database" };
  if (!tail || post.arrival <= state.builtAt) return { route: "pulled", via: "rebuild" };
  const at = countBelow(state.inbox, post.id);
  if (at < state.inbox.size && state.inbox.ids[at] === post.id) return { route: "pushed", via: "inbox" };
  const waiting = carriersOf(post).some((source) => tail.waitingFrom(source)?.includes(post.id));
  return { route: "pulled", via: waiting ? "waiting" : "author_index" };
}

function reasonFor(scene: ReadScene, inbox: Inbox | undefined, post: PostRow): Omit<Explanation, "detail"> {
  const viewer = scene.viewer as Viewer;
  const absent = whyHidden(scene, post) ?? whyLeftOut(scene, viewer, post);
  if (absent) return { visible: false, reason: absent };
  const reason =
    post.author === viewer.key ? "own" : viewer.follows(post.author) ? "follows_author" : "follows_feed";
  return { visible: true, reason, ...deliveryOf(inbox as Inbox, post) };
}

/** Why a post is or is not in the account's timeline, by the very rules that make its pages. */
export const explain = defineOperation({
  kind: "read",
  // It tells of posts that the account may not see.
  access: "admin",
  summary: "Why a post is or is not in an account's timeline, and how it gets there",
  tag: "Timelines",
  route: "GET /v1/accounts/{id:account}/timeline/explain",
  args: ["account", "post"],
  input: byAccountSchema.extend(byPostSchema.shape),
  output: explanationSchema,
  run: (
    { store, readings, openers, ranker, settings, counters }: TimelineServices,
    _,
    { account, post: ref },
  ) =>
    readings.runWith(
      openers.building({ depth: Infinity, pageItems: 1 }),
      readingAs(account),
      async (reading, inbox) => {
        const id = await resolveRef(store, reading, ref);
        const verdict = await Facts.gather((facts): Omit<Explanation, "detail"> => {
          const scene = new ReadScene(reading, facts);
          const post = id === undefined ? undefined : scene.post(String(id));
          return post ? reasonFor(scene, inbox, post) : { visible: false, reason: "not_found" };
        });
        const explanation = { ...verdict, detail: DETAILS[verdict.reason] };
        if (!verdict.visible || id === undefined || !inbox) return explanation;
        const list = new TimelineList(store.posts, reading, inbox);
        const score = await ranker.scoreOf({ settings, counters, reading, list, query: toPostQuery({}) }, id);
        return score ? { ...explanation, score } : explanation;
      },
    ),
});
