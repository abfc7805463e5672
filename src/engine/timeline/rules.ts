import type { PostRow } from "../../ports/store.js";
import { hasSource, type Reading } from "./reading.js";

export type LivePost = PostRow & { json: string };

/** The one place that decides what a read shows. Caches may offer any ids at all; they only have to miss none. */
export function isShown({ position, sources, types }: Reading, post: PostRow | undefined): post is LivePost {
  if (!post || post.json === null || post.arrival > position) return false;
  if (types && (post.type === null || !types.includes(post.type))) return false;
  return hasSource(sources, post.author) || post.feeds.some((feed) => hasSource(sources, feed));
}
