import type { Post } from "../../../model/types.js";
import { fromUtf8, toUtf8, type Utf8, withField } from "../../../model/utf8.js";
import { unreadBytes } from "../../../ports/rows.js";
import { postsIn } from "../caches/post-caches.js";
import type { Shown } from "./admit.js";
import type { Facts } from "./facts.js";
import { type Reading, StaleReading } from "./reading.js";

/** What `include` adds to an answer. Each method gives serialized fields. */
export interface Include {
  onPost?(reading: Reading, post: Shown, facts: Facts): Utf8;
  onAnswer?(reading: Reading, posts: readonly Shown[], facts: Facts): Utf8;
}

/** A large body is loaded only now that the post is to be shown. If it has been deleted since, the read starts over. */
function bodyOf({ view }: Reading, { id, json }: Shown, facts: Facts): Utf8<Post> {
  if (!unreadBytes(json)) return json;
  const whole = facts.get(postsIn(view).whole, id);
  if (whole?.json === null) throw new StaleReading();
  return whole?.json ?? toUtf8("{}");
}

export function postBytes(
  reading: Reading,
  post: Shown,
  includes: readonly Include[],
  facts: Facts,
): Utf8<Post> {
  let json = bodyOf(reading, post, facts);
  for (const { onPost } of includes) if (onPost) json = withField(json, onPost(reading, post, facts));
  if (!post.original) return json;
  return withField(json, `"original":${postBytes(reading, post.original, includes, facts)}` as Utf8);
}

/** As text, with nothing included. */
export function postJson(reading: Reading, post: Shown, facts: Facts): string {
  return fromUtf8(postBytes(reading, post, [], facts));
}

/** The fields that end an answer which shows these posts. Empty if there are none. */
export function answerFields(
  reading: Reading,
  posts: readonly Shown[],
  includes: readonly Include[],
  facts: Facts,
): Utf8 {
  return includes.flatMap(({ onAnswer }) => onAnswer?.(reading, posts, facts) ?? []).join() as Utf8;
}
