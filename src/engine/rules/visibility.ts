import type { AccountKey } from "../../model/change.js";
import type { Audience, PostRow } from "../../ports/rows.js";
import type { Facts } from "./facts.js";
import type { Reading } from "./reading.js";
import type { Viewer } from "./viewer.js";

// The one place that decides who may see what: for pages, streams, single posts, lists, counts and notifications.

export type Hidden =
  | "deleted"
  | "erased"
  | "blocked"
  | "private_author"
  | "followers_only"
  | "feeds_only"
  | "parent_hidden"
  | "original_gone";

function isErased({ view: { erased } }: Reading, account: AccountKey): boolean {
  return erased.size > 0 && erased.has(account);
}

export type Relations = Pick<Viewer, "key" | "follows" | "blocks">;

/** By relations alone, so `private_author` holds only if the author is private. */
export function whyOutside(viewer: Relations, audience: Audience): Hidden | undefined {
  const { author, visibility } = audience;
  if (author === viewer.key) return undefined;
  if (viewer.blocks(author)) return "blocked";
  if (visibility === "feeds")
    return audience.feeds.some((feed) => viewer.follows(feed)) ? undefined : "feeds_only";
  if (viewer.follows(author)) return undefined;
  return visibility === "followers" ? "followers_only" : "private_author";
}

function outsideOf(reading: Reading, viewer: Viewer, audience: Audience, facts: Facts): Hidden | undefined {
  const reason = whyOutside(viewer, audience);
  if (reason !== "private_author") return reason;
  return facts.get(reading.view.rows.profiles, audience.author)?.private === false ? undefined : reason;
}

/** Why the viewer could not see this post even if it, and all that it repeats, were live. */
export function whyBarred(reading: Reading, post: PostRow, facts: Facts): Hidden | undefined {
  const { viewer } = reading;
  if (!viewer) return undefined;
  let reason = outsideOf(reading, viewer, post, facts);
  // Every ancestor is asked about, so that all the profiles that are missing come in one batch.
  for (const audience of post.thread?.audiences ?? []) {
    if (outsideOf(reading, viewer, audience, facts)) reason ??= "parent_hidden";
  }
  return reason;
}

export function whyHidden(reading: Reading, post: PostRow, facts: Facts): Hidden | undefined {
  if (isErased(reading, post.author)) return "erased";
  if (post.json === null) return "deleted";
  let reason = whyBarred(reading, post, facts);
  for (const id of post.thread?.originals ?? []) {
    const original = facts.get(reading.view.rows.posts, BigInt(id));
    if (!original?.json || isErased(reading, original.author)) reason ??= "original_gone";
  }
  return reason;
}

/** `closed` shows that the account exists and is private, and nothing of its data, counts or lists. */
export function accessTo(
  reading: Reading,
  account: AccountKey,
  isPrivate: boolean,
): "open" | "closed" | "hidden" {
  const { viewer } = reading;
  if (isErased(reading, account) || viewer?.blocks(account)) return "hidden";
  return isPrivate && viewer && !viewer.follows(account) ? "closed" : "open";
}

export type LeftOut = "not_followed" | "muted" | "reply_to_stranger";

/** Why a post is not in the viewer's timeline, whether or not the viewer may see it. */
export function whyLeftOut(
  reading: Reading,
  viewer: Viewer,
  post: PostRow,
  facts: Facts,
): LeftOut | undefined {
  const { author, feeds, thread } = post;
  if (!viewer.follows(author)) {
    const followed = feeds.filter((feed) => viewer.follows(feed));
    if (followed.length === 0) return "not_followed";
    if (followed.every((feed) => viewer.mutes(feed))) return "muted";
  }
  if (viewer.mutes(author)) return "muted";
  if (!thread) return undefined;
  if (thread.parent.as === "reply")
    return viewer.follows(thread.parent.author) ? undefined : "reply_to_stranger";
  const originals = thread.originals.map((id) => facts.get(reading.view.rows.posts, BigInt(id)));
  return originals.some((original) => original && viewer.mutes(original.author)) ? "muted" : undefined;
}
