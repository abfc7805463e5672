// The one place that decides who may see what. Pages, streams, single posts, notifications and writes all ask here.
// The rules are synchronous, and know the world only through a `Scene`.

import type { AccountKey } from "../../../model/change.js";
import type { Audience, PostRow, Thread } from "../../../ports/rows.js";
import type { Viewer } from "./viewer.js";

export type Hidden =
  | "deleted"
  | "erased"
  | "blocked"
  | "private_author"
  | "followers_only"
  | "feeds_only"
  | "parent_hidden"
  | "original_gone";

export type Relations = Pick<Viewer, "key" | "follows" | "blocks">;

/** What the rules may ask. A read answers from its caches, and a write from its draft. */
export interface Scene {
  /** Undefined for the application, which sees all that exists. */
  readonly viewer?: Relations | undefined;
  isErased(account: AccountKey): boolean;
  isPublic(account: AccountKey): boolean;
  post(id: string): PostRow | undefined;
  /** Lets a scene keep the verdict on an ancestor's audiences, which all the replies below it share. */
  remember?(ancestor: string, judge: () => boolean): boolean;
}

/** Why the viewer is not in an audience. `scene` is asked only if the author's privacy decides. */
export function whyOutside(
  scene: Pick<Scene, "isPublic">,
  viewer: Relations,
  audience: Audience,
): Hidden | undefined {
  const { author, visibility } = audience;
  if (author === viewer.key) return undefined;
  if (viewer.blocks(author)) return "blocked";
  if (visibility === "feeds")
    return (audience.closedTo ?? audience.feeds).some((feed) => viewer.follows(feed))
      ? undefined
      : "feeds_only";
  if (viewer.follows(author)) return undefined;
  if (visibility === "followers") return "followers_only";
  return scene.isPublic(author) ? undefined : "private_author";
}

/** Checks every audience, even after one fails, so that all the missing profiles are loaded in one batch. */
function outsideAny(scene: Scene, viewer: Relations, audiences: readonly Audience[]): boolean {
  let outside = false;
  for (const audience of audiences) if (whyOutside(scene, viewer, audience)) outside = true;
  return outside;
}

/** Every audience that a viewer has to be in to see the post. */
export function audiencesOf(scene: Scene, post: PostRow): Audience[] {
  const ancestors = post.thread?.above?.map((id) => scene.post(id)) ?? [];
  return [post, ...[post, ...ancestors].flatMap((each) => each?.thread?.audiences ?? [])];
}

/** Whether the viewer may not see some post that this one descends from. */
export function isParentHidden(scene: Scene, { audiences, above }: Thread): boolean {
  const { viewer } = scene;
  if (!viewer) return false;
  let outside = outsideAny(scene, viewer, audiences);
  for (const id of above ?? []) {
    const judge = (): boolean => {
      const thread = scene.post(id)?.thread;
      return !thread || outsideAny(scene, viewer, thread.audiences);
    };
    if (scene.remember?.(id, judge) ?? judge()) outside = true;
  }
  return outside;
}

/** Why the viewer could not see this post even if it, and all that it repeats, were live. */
export function whyBarred(scene: Scene, post: PostRow): Hidden | undefined {
  if (!scene.viewer) return undefined;
  const reason = whyOutside(scene, scene.viewer, post);
  return post.thread && isParentHidden(scene, post.thread) ? (reason ?? "parent_hidden") : reason;
}

/** Why the post itself is there for nobody. */
export function whyGone(scene: Scene, post: PostRow): Hidden | undefined {
  if (scene.isErased(post.author)) return "erased";
  return post.json === null ? "deleted" : undefined;
}

export function isOriginalGone(scene: Scene, { originals }: Thread): boolean {
  let gone = false;
  for (const id of originals) {
    const original = scene.post(id);
    if (!original || whyGone(scene, original)) gone = true;
  }
  return gone;
}

export function whyHidden(scene: Scene, post: PostRow): Hidden | undefined {
  const gone = whyGone(scene, post);
  if (gone) return gone;
  const reason = whyBarred(scene, post);
  return post.thread && isOriginalGone(scene, post.thread) ? (reason ?? "original_gone") : reason;
}

/** `closed` shows that the account exists and is private, and nothing of its data, counts or lists. */
export function accessTo(
  scene: Pick<Scene, "viewer" | "isErased">,
  account: AccountKey,
  isPrivate: boolean,
): "open" | "closed" | "hidden" {
  const { viewer } = scene;
  if (scene.isErased(account) || viewer?.blocks(account)) return "hidden";
  return isPrivate && viewer && !viewer.follows(account) ? "closed" : "open";
}

/** A mute covers all that the account carries, but for the viewer's own words. */
function isCarrierMuted(viewer: Viewer, { author, feeds }: PostRow): boolean {
  if (viewer.mutes(author)) return true;
  return feeds.length > 0 && author !== viewer.key && feeds.some((feed) => viewer.mutes(feed));
}

/** Whether the viewer has muted the post's author or one of its feeds, or those of anything that it repeats. */
export function isMuted(scene: Scene, viewer: Viewer, post: PostRow): boolean {
  if (isCarrierMuted(viewer, post)) return true;
  if (!post.thread) return false;
  const originals = post.thread.originals.map((id) => scene.post(id));
  return originals.some((original) => original && isCarrierMuted(viewer, original));
}

/** Whether the viewer is to be told of what an account does. */
export function heeds(scene: Pick<Scene, "isErased">, viewer: Viewer, account: AccountKey): boolean {
  return !viewer.mutes(account) && !viewer.blocks(account) && !scene.isErased(account);
}

/** Why a post is not in the viewer's timeline, whether or not the viewer may see it. */
export function whyLeftOut(
  scene: Scene,
  viewer: Viewer,
  post: PostRow,
): "not_followed" | "muted" | "reply_to_stranger" | undefined {
  const { author, feeds, thread } = post;
  if (!viewer.follows(author) && !feeds.some((feed) => viewer.follows(feed))) return "not_followed";
  if (isMuted(scene, viewer, post)) return "muted";
  if (thread?.parent.as !== "reply") return undefined;
  const addressee = thread.addressee ?? thread.parent.author;
  if (!viewer.follows(addressee)) return "reply_to_stranger";
  return author !== viewer.key && viewer.mutes(addressee) ? "muted" : undefined;
}
