import type { z } from "zod";
import { FanlineError } from "../../../model/errors.js";
import { byPostSchema, type ParsedPostRef, postEditSchema } from "../../../model/inputs.js";
import { isByExternalId, postNotFound } from "../../../model/post-ref.js";
import { type Post, postSchema } from "../../../model/types.js";
import { carriersOf } from "../../../ports/rows.js";
import type { Draft } from "../../core/commit/draft.js";
import { type Caller, findPost, isLive, isShown } from "../../core/commit/draft-scene.js";
import { requireSelf, requireVisible, requireWelcome } from "../../core/commit/permissions.js";
import { defineWrite, type Outcome } from "../../core/commit/write.js";
import { serializePost } from "./content.js";
import { bury, newPostRow, outcomeOf, postIn, tombstoneOf } from "./rows.js";

const editSchema = postEditSchema.extend(byPostSchema.shape);

function requireAuthor(caller: Caller, { post: ref }: { post: ParsedPostRef }, draft: Draft): void {
  if (isByExternalId(ref)) requireSelf(caller, ref.author);
  const { author, feeds } = requireVisible(draft, caller, ref);
  requireSelf(caller, draft.accountAt(author).name);
  requireWelcome(
    draft,
    author,
    feeds.map((feed) => draft.accountAt(feed)),
  );
}

function edit(draft: Draft, { post: ref, text, data }: z.output<typeof editSchema>): Outcome {
  if (text === undefined && data === undefined) {
    throw new FanlineError("invalid_input", "An edit needs text or data; null removes either");
  }
  const row = findPost(draft, ref);
  if (!isShown(draft, row)) throw postNotFound(ref);
  const post = JSON.parse(row.json) as Post;
  const edited = {
    ...post,
    text: text === undefined ? post.text : text,
    data: data === undefined ? post.data : data,
  };
  if (serializePost(row.id, edited) === serializePost(row.id, post))
    return outcomeOf(draft, false, row, row.json);
  if (row.thread?.parent.as === "repost") {
    throw new FanlineError(
      "conflict",
      "A bare repost has nothing to edit; post a quote, with repostOf and text",
    );
  }
  if (row.thread?.parent.as === "quote" && (edited.text ?? edited.data ?? null) === null) {
    throw new FanlineError("conflict", "A quote keeps some text or data; delete it and repost instead");
  }
  const json = serializePost(row.id, edited, draft.nowMs);
  const changed = draft.log({ kind: "post.edited", id: String(row.id), carriers: carriersOf(row) });
  draft.putPost({ ...row, json, changed });
  return outcomeOf(draft, true, row, json);
}

export const editPost = defineWrite({
  summary: "Edit a post's text or data; null removes one",
  tag: "Posts",
  route: "PATCH /v1/posts/{id:post}",
  args: ["post", "...edit"],
  input: editSchema,
  output: postSchema,
  body: postEditSchema,
  example: { text: "Hello again" },
  statuses: { 200: "The post as it now is" },
  needs: (needs, { post }) => needs.post(post),
  authorize: requireAuthor,
  apply: edit,
  answer: postIn,
});

export const deletePost = defineWrite({
  summary: "Delete a post",
  tag: "Posts",
  route: "DELETE /v1/posts/{id:post}",
  args: ["post"],
  input: byPostSchema,
  needs(needs, { post }) {
    needs.burial(post);
    // Deleting a post that is yet to come takes an id for its tombstone.
    needs.timesMs.add(needs.nowMs);
  },
  authorize(caller, input, draft) {
    const row = findPost(draft, input.post);
    // One may always delete one's own post, even a reply to what one can no longer see.
    if (!row || draft.accountAt(row.author).name !== caller.account) requireAuthor(caller, input, draft);
  },
  undoes: ({ post }) => (isByExternalId(post) ? [post.author] : []),
  apply(draft, { post: ref }) {
    const row = findPost(draft, ref);
    if (isLive(draft, row)) {
      draft.putPost(bury(draft, row));
      draft.log({
        kind: "post.deleted",
        id: String(row.id),
        carriers: carriersOf(row),
        parent: row.thread?.parent,
      });
      return true;
    }
    if (row || !isByExternalId(ref)) return false;
    draft.putPost(tombstoneOf(newPostRow(draft, draft.nextId(draft.nowMs), ref, undefined)));
    return true;
  },
});
