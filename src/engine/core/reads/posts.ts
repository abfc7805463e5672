import { externalAlias } from "../../../model/alias.js";
import type { ParsedPostRef } from "../../../model/inputs.js";
import type { PostId } from "../../../model/post-id.js";
import { idInRef, isByExternalId, postNotFound } from "../../../model/post-ref.js";
import type { Store } from "../../../ports/store.js";
import { closedToVisitors, isAssumed } from "../access.js";
import { accountKeysIn } from "../caches/account-keys.js";
import { ANY_POST, admit, type Shown } from "./admit.js";
import type { Reading } from "./reading.js";

export async function resolveRef(
  store: Store,
  reading: Reading,
  ref: ParsedPostRef,
): Promise<PostId | undefined> {
  if (!isByExternalId(ref)) return idInRef(ref);
  const author = await accountKeysIn(reading.view).find(ref.author);
  return author === undefined ? undefined : store.posts.idByAlias(author, externalAlias(ref.externalId));
}

export async function visiblePosts(store: Store, reading: Reading, refs: ParsedPostRef[]): Promise<Shown[]> {
  const ids: PostId[] = [];
  for (const ref of refs) ids.push(...[(await resolveRef(store, reading, ref)) ?? []].flat());
  return admit(reading, ids, ANY_POST);
}

/** Whoever names a viewer gets one and the same error for a post that is hidden, deleted or was never there. */
export async function visiblePost(store: Store, reading: Reading, ref: ParsedPostRef): Promise<Shown> {
  const [post] = await visiblePosts(store, reading, [ref]);
  if (post) return post;
  const exists =
    isAssumed(reading.principal) && (await visiblePosts(store, reading.unrestricted(), [ref])).length > 0;
  if (exists) closedToVisitors("post");
  throw postNotFound(ref);
}
