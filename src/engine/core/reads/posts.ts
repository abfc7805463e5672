import { externalAlias } from "../../../model/alias.js";
import type { ParsedPostRef } from "../../../model/inputs.js";
import type { PostId } from "../../../model/post-id.js";
import { idInRef, isByExternalId, postNotFound } from "../../../model/post-ref.js";
import { closedToVisitors, isUnstated, type Viewpoint } from "../../rules/viewpoint.js";
import type { Context } from "../parts.js";
import { ANY_POST, admit, type Shown } from "../rules/admit.js";
import type { Reading } from "./reading.js";

export async function resolveRef(
  { store }: Context,
  reading: Reading,
  ref: ParsedPostRef,
): Promise<PostId | undefined> {
  if (!isByExternalId(ref)) return idInRef(ref);
  const author = await reading.view.accountKeys.find(ref.author);
  return author === undefined ? undefined : store.posts.idByAlias(author, externalAlias(ref.externalId));
}

export async function visiblePosts(
  context: Context,
  reading: Reading,
  refs: ParsedPostRef[],
): Promise<Shown[]> {
  const ids: PostId[] = [];
  for (const ref of refs) ids.push(...[(await resolveRef(context, reading, ref)) ?? []].flat());
  return admit(reading, ids, ANY_POST);
}

/** Whoever names a viewer gets one and the same error for a post that is hidden, deleted or was never there. */
export async function visiblePost(
  context: Context,
  reading: Reading,
  ref: ParsedPostRef,
  viewpoint: Viewpoint,
): Promise<Shown> {
  const [post] = await visiblePosts(context, reading, [ref]);
  if (post) return post;
  const exists =
    isUnstated(viewpoint) && (await visiblePosts(context, reading.unrestricted(), [ref])).length > 0;
  throw exists ? closedToVisitors("post") : postNotFound(ref);
}
