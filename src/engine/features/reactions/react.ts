import { z } from "zod";
import { nameField } from "../../../model/fields.js";
import { postRefSchema } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import type { PostId } from "../../../model/post-id.js";
import { postNotFound } from "../../../model/post-ref.js";
import { type ReactionRow, type StoredPost, subjectOf } from "../../../ports/rows.js";
import { forbid } from "../../core/access.js";
import type { Draft } from "../../core/commit/draft.js";
import { findPost, isLive, isShown } from "../../core/commit/draft-scene.js";
import type { Needs } from "../../core/commit/needs.js";
import { requireSelf, requireVisible } from "../../core/commit/permissions.js";
import { defineWrite } from "../../core/commit/write.js";
import { NOBODY } from "../../core/rules/viewer.js";
import { setReaction } from "./rows.js";

const reactingSchema = z.strictObject({ post: postRefSchema, kind: nameField, account: nameField });
type Reacting = z.output<typeof reactingSchema>;

function storedOn(
  draft: Draft,
  post: StoredPost | undefined,
  { account, kind }: Reacting,
): ReactionRow | undefined {
  return post && draft.reaction(draft.findAccount(account)?.key ?? NOBODY, post.id, kind);
}

/** A reaction to a bare repost goes to its original. One that is stored on the repost itself can be taken back. */
function findReacted(draft: Draft, write: Reacting): StoredPost | undefined {
  const named = findPost(draft, write.post);
  return !named || storedOn(draft, named, write)?.since ? named : draft.post(subjectOf(named));
}

/** Whether the account gives this reaction, or once did. */
function hasReaction(draft: Draft, write: Reacting): boolean {
  return storedOn(draft, findReacted(draft, write), write) !== undefined;
}

/** A post has room for only so many kinds, and one account must not be able to take it all. */
function checkNewKind(draft: Draft, post: PostId, { account, kind }: Reacting): void {
  const kinds = draft.tallies.get(post)?.reactions ?? [];
  const key = draft.findAccount(account)?.key;
  const opened = kinds.filter(([, , first]) => first === key).length;
  if (opened >= LIMITS.newKindsPerToken && !kinds.some(([known]) => known === kind)) {
    forbid(
      `A token may be the first to use at most ${LIMITS.newKindsPerToken} kinds of reaction on one post`,
    );
  }
}

function set(draft: Draft, input: Reacting, on: boolean): boolean {
  const post = findReacted(draft, input);
  return (
    isLive(draft, post) &&
    setReaction(draft, post, { account: draft.account(input.account).key, kind: input.kind, on })
  );
}

const common = {
  tag: "Reactions",
  args: ["post", "kind", "account"],
  input: reactingSchema,
  needs: (needs: Needs, { account, post, kind }: Reacting) => needs.reaction(account, post, kind),
} as const;

export const react = defineWrite({
  ...common,
  summary: "React to a post",
  route: "PUT /v1/posts/{id:post}/reactions/{kind}/{account}",
  authorize(caller, input, draft) {
    requireSelf(caller, input.account);
    requireVisible(draft, caller, input.post);
    checkNewKind(draft, (findReacted(draft, input) as StoredPost).id, input);
  },
  apply(draft, input) {
    if (!isShown(draft, findPost(draft, input.post))) throw postNotFound(input.post);
    return set(draft, input, true);
  },
});

export const unreact = defineWrite({
  ...common,
  summary: "Take a reaction back",
  route: "DELETE /v1/posts/{id:post}/reactions/{kind}/{account}",
  authorize(caller, input, draft) {
    requireSelf(caller, input.account);
    if (!hasReaction(draft, input)) requireVisible(draft, caller, input.post);
  },
  undoes: ({ account }) => [account],
  // A kind is free text, which a token must not be able to store by taking back what it never gave.
  apply: (draft, input, caller) => (!caller || hasReaction(draft, input)) && set(draft, input, false),
});
