import type { AccountKey } from "../../../model/change.js";
import type { Audience, PostRow, Thread } from "../../../ports/rows.js";
import type { Facts } from "../reads/facts.js";
import type { Reading } from "../reads/reading.js";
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
    return (audience.closedTo ?? audience.feeds).some((feed) => viewer.follows(feed))
      ? undefined
      : "feeds_only";
  if (viewer.follows(author)) return undefined;
  return visibility === "followers" ? "followers_only" : "private_author";
}

/** A read that rests on this starts over if the account goes private under it. */
export function isPublic(reading: Reading, account: AccountKey, facts: Facts): boolean {
  if (facts.get(reading.view.rows.profiles, account)?.private !== false) return false;
  if (facts.takenAsPublic.at(-1) !== account) facts.takenAsPublic.push(account);
  return true;
}

function outsideOf(reading: Reading, viewer: Viewer, audience: Audience, facts: Facts): Hidden | undefined {
  const reason = whyOutside(viewer, audience);
  if (reason !== "private_author") return reason;
  return isPublic(reading, audience.author, facts) ? undefined : reason;
}

/** Every audience is asked about, so that all the profiles that are missing come in one batch. */
function outsideAny(reading: Reading, viewer: Viewer, audiences: readonly Audience[], facts: Facts): boolean {
  let outside = false;
  for (const audience of audiences) if (outsideOf(reading, viewer, audience, facts)) outside = true;
  return outside;
}

/** The replies of a long chain share its upper parts, so a read judges each part once. */
function outsideAbove(reading: Reading, viewer: Viewer, above: readonly string[], facts: Facts): boolean {
  reading.outsideAbove ??= new Map();
  let outside = false;
  for (const id of above) {
    let verdict = reading.outsideAbove.get(id);
    if (verdict === undefined) {
      const part = facts.get(reading.view.rows.posts, BigInt(id))?.thread;
      verdict = !part || outsideAny(reading, viewer, part.audiences, facts);
      if (facts.complete) reading.outsideAbove.set(id, verdict);
    }
    outside ||= verdict;
  }
  return outside;
}

/** Every audience that a viewer has to be in to see the post. */
export function audiencesOf({ view }: Reading, post: PostRow, facts: Facts): Audience[] {
  const parts = post.thread?.above?.map((id) => facts.get(view.rows.posts, BigInt(id))) ?? [];
  return [post, ...[post, ...parts].flatMap((part) => part?.thread?.audiences ?? [])];
}

/** Whether the viewer may not see some post that this one descends from. */
export function isParentHidden(reading: Reading, { audiences, above }: Thread, facts: Facts): boolean {
  const { viewer } = reading;
  if (!viewer) return false;
  const near = outsideAny(reading, viewer, audiences, facts);
  return (above !== undefined && outsideAbove(reading, viewer, above, facts)) || near;
}

/** Why the viewer could not see this post even if it, and all that it repeats, were live. */
export function whyBarred(reading: Reading, post: PostRow, facts: Facts): Hidden | undefined {
  const { viewer } = reading;
  if (!viewer) return undefined;
  const reason = outsideOf(reading, viewer, post, facts);
  return post.thread && isParentHidden(reading, post.thread, facts) ? (reason ?? "parent_hidden") : reason;
}

export function isOriginalGone(reading: Reading, { originals }: Thread, facts: Facts): boolean {
  let gone = false;
  for (const id of originals) {
    const original = facts.get(reading.view.rows.posts, BigInt(id));
    if (!original?.json || isErased(reading, original.author)) gone = true;
  }
  return gone;
}

export function whyHidden(reading: Reading, post: PostRow, facts: Facts): Hidden | undefined {
  if (isErased(reading, post.author)) return "erased";
  if (post.json === null) return "deleted";
  const reason = whyBarred(reading, post, facts);
  return post.thread && isOriginalGone(reading, post.thread, facts) ? (reason ?? "original_gone") : reason;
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

/** A mute covers all that the account carries, but for the viewer's own words. */
function isCarrierMuted(viewer: Viewer, { author, feeds }: PostRow): boolean {
  if (viewer.mutes(author)) return true;
  return feeds.length > 0 && author !== viewer.key && feeds.some((feed) => viewer.mutes(feed));
}

/** Whether the viewer has muted the post's author or one of its feeds, or those of anything that it repeats. */
export function isMuted(reading: Reading, viewer: Viewer, post: PostRow, facts: Facts): boolean {
  if (isCarrierMuted(viewer, post)) return true;
  if (!post.thread) return false;
  const originals = post.thread.originals.map((id) => facts.get(reading.view.rows.posts, BigInt(id)));
  return originals.some((original) => original && isCarrierMuted(viewer, original));
}

/** Why a post is not in the viewer's timeline, whether or not the viewer may see it. */
export function whyLeftOut(
  reading: Reading,
  viewer: Viewer,
  post: PostRow,
  facts: Facts,
): LeftOut | undefined {
  const { author, feeds, thread } = post;
  if (!viewer.follows(author) && !feeds.some((feed) => viewer.follows(feed))) return "not_followed";
  if (isMuted(reading, viewer, post, facts)) return "muted";
  if (thread?.parent.as !== "reply") return undefined;
  const addressee = thread.addressee ?? thread.parent.author;
  if (!viewer.follows(addressee)) return "reply_to_stranger";
  return author !== viewer.key && viewer.mutes(addressee) ? "muted" : undefined;
}
