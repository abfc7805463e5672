import { externalAlias } from "../../model/alias.js";
import type { ParsedPostRef } from "../../model/inputs.js";
import type { PostId } from "../../model/post-id.js";
import { idInRef, isByExternalId, postNotFound } from "../../model/post-ref.js";
import type { Context } from "../context.js";
import type { View } from "../log/view.js";

async function resolve(
  { store }: Context,
  { accountKeys }: View,
  ref: ParsedPostRef,
): Promise<PostId | undefined> {
  if (!isByExternalId(ref)) return idInRef(ref);
  const author = accountKeys.get(ref.author) ?? (await accountKeys.load(ref.author));
  return author === undefined ? undefined : store.posts.idByAlias(author, externalAlias(ref.externalId));
}

export async function singlePost(context: Context, view: View, ref: ParsedPostRef): Promise<string> {
  const id = await resolve(context, view, ref);
  const [post] = id === undefined ? [] : await view.posts.get([id]);
  if (!post?.json) throw postNotFound(ref);
  return post.json;
}
