import { setImmediate } from "node:timers/promises";
import type { PostId } from "../../../model/post-id.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import { type PostRow, type Thread, unreadBytes } from "../../../ports/rows.js";
import { postRowBytes } from "../caches/post-caches.js";
import type { Facts } from "../reads/facts.js";
import type { Reading } from "../reads/reading.js";
import { isOriginalGone, whyHidden } from "./visibility.js";

/** A post that has passed the rules. Its body may be unread until rules/present.ts shows it. */
export interface Shown extends PostRow {
  json: string;
  original?: Shown;
}

/** Whether a post is part of a list, whoever reads it. */
export type Membership = (post: PostRow, facts: Facts) => boolean;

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
 * Hydrates ids, and keeps, in order, those that belong and that the viewer may see. Once those come to more than
 * `mostBytes`, it may leave the rest unread.
 */
export function admit(
  reading: Reading,
  ids: readonly PostId[],
  belongs: Membership,
  mostBytes = Infinity,
): Shown[] | Promise<Shown[]> {
  if (ids.length > POSTS_PER_BATCH) return admitInBatches(reading, ids, belongs, mostBytes);
  const rows = reading.view.rows.posts.getAll(ids);
  return rows instanceof Promise
    ? rows.then((loaded) => judge(reading, loaded, belongs))
    : judge(reading, rows, belongs);
}

/** Authors can list what they wrote, and so delete it, even when its parent or original is hidden from them. */
function isOwnAlone(reading: Reading, { author, thread }: PostRow, facts: Facts): boolean {
  return author === reading.viewer?.key && !isOriginalGone(reading, thread as Thread, facts);
}

function judge(
  reading: Reading,
  rows: readonly (PostRow | undefined)[],
  belongs: Membership,
): Shown[] | Promise<Shown[]> {
  const { posts } = reading.view.rows;
  for (const post of rows) if (post) reading.bytesJudged += postRowBytes(post);
  return reading.gather((facts) => {
    const shown: Shown[] = [];
    for (const post of rows) {
      if (post) facts.saw(post.changed);
      if (!post || post.arrival > reading.position || !belongs(post, facts)) continue;
      const hidden = whyHidden(reading, post, facts);
      if (hidden) {
        if (hidden === "parent_hidden" && isOwnAlone(reading, post, facts)) shown.push(post as Shown);
        continue;
      }
      const originalId = post.thread?.originals[0];
      const original = originalId === undefined ? undefined : facts.get(posts, BigInt(originalId));
      // The new field comes first: after a spread, it would give each such post a shape of its own.
      shown.push((original ? { original, ...post } : post) as Shown);
    }
    return shown;
  });
}
