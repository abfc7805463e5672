import { setImmediate } from "node:timers/promises";
import type { PostId } from "../../../model/post-id.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { Post } from "../../../model/types.js";
import type { Utf8 } from "../../../model/utf8.js";
import { type PostRow, type Thread, unreadBytes } from "../../../ports/rows.js";
import { postRowBytes, postsIn } from "../caches/post-caches.js";
import { isOriginalGone, type Scene, whyHidden } from "../rules/visibility.js";
import { ReadScene } from "./read-scene.js";
import type { Reading } from "./reading.js";

/** A post that has passed the rules. Its body may be unread until present.ts shows it. */
export interface Shown extends PostRow {
  json: Utf8<Post>;
  original?: Shown;
}

/** Whether a post is part of a list, whoever reads it. */
export type Membership = (post: PostRow, scene: Scene) => boolean;

export const ANY_POST: Membership = () => true;

/** Posts that are loaded together, before their sizes are known. A whole page is one batch. */
export const POSTS_PER_BATCH = 256;

export function bytesShown({ json, original }: Shown): number {
  return (unreadBytes(json) ?? json.length) + (original ? bytesShown(original) : 0);
}

async function admitInBatches(
  reading: Reading,
  ids: readonly PostId[],
  belongs: Membership,
  mostBytes: number,
): Promise<Shown[]> {
  const shown: Shown[] = [];
  for (let at = 0, bytes = 0; at < ids.length && bytes <= mostBytes; at += POSTS_PER_BATCH) {
    // SQLite answers without ever leaving the event loop's turn.
    if (at > 0) await Stopwatch.across(setImmediate());
    for (const post of await admit(reading, ids.slice(at, at + POSTS_PER_BATCH), belongs)) {
      shown.push(post);
      bytes += bytesShown(post);
    }
  }
  return shown;
}

/**
 * Loads the posts, and keeps, in order, those that belong and that the viewer may see. Once those come to more than
 * `mostBytes`, it may leave the rest unread.
 */
export function admit(
  reading: Reading,
  ids: readonly PostId[],
  belongs: Membership,
  mostBytes = Infinity,
): Shown[] | Promise<Shown[]> {
  if (ids.length > POSTS_PER_BATCH) return admitInBatches(reading, ids, belongs, mostBytes);
  const rows = postsIn(reading.view).outlines.getAll(ids);
  return rows instanceof Promise
    ? rows.then((loaded) => judge(reading, loaded, belongs))
    : judge(reading, rows, belongs);
}

/** Authors can list what they wrote, and so delete it, even when its parent or original is hidden from them. */
function isOwnAlone(scene: Scene, { author, thread }: PostRow): boolean {
  return author === scene.viewer?.key && !isOriginalGone(scene, thread as Thread);
}

function judge(
  reading: Reading,
  rows: readonly (PostRow | undefined)[],
  belongs: Membership,
): Shown[] | Promise<Shown[]> {
  for (const post of rows) if (post) reading.bytesJudged += postRowBytes(post);
  return reading.gather((facts) => {
    const scene = new ReadScene(reading, facts);
    const shown: Shown[] = [];
    for (const post of rows) {
      if (post) facts.saw(post.changed);
      if (!post || post.arrival > reading.position || !belongs(post, scene)) continue;
      const hidden = whyHidden(scene, post);
      if (hidden) {
        if (hidden === "parent_hidden" && isOwnAlone(scene, post)) shown.push(post as Shown);
        continue;
      }
      const originalId = post.thread?.originals[0];
      const original = originalId === undefined ? undefined : scene.post(originalId);
      // `original` goes before the spread. After it, V8 would give each object its own hidden class, which is slow.
      shown.push((original ? { original, ...post } : post) as Shown);
    }
    return shown;
  });
}
