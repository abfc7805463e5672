import type { AccountKey, Parent } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import type { ParsedWrite } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import { emptyTally, type ReactionRow, type StoredPost, subjectOf } from "../../../ports/rows.js";
import type { Draft } from "../../core/commit/draft.js";
import { NOBODY } from "../../core/rules/viewer.js";
import { findPost } from "../posts/thread.js";
import type { Recorder } from "../relations/pair.js";

export function tallyChild(draft: Draft, parent: Parent, step: 1 | -1): void {
  const post = BigInt(parent.id);
  const tally = { ...(draft.tallies.get(post) ?? emptyTally(post)) };
  tally[parent.as === "reply" ? "replies" : "reposts"] += step;
  draft.tallies.put(tally);
}

export function tallyReaction(draft: Draft, { post, kind, account, since }: ReactionRow, step: 1 | -1): void {
  const tally = draft.tallies.get(post) ?? emptyTally(post);
  const kinds = new Map(tally.reactions.map((entry) => [entry[0], entry]));
  const [, count, first] = kinds.get(kind) ?? [kind, 0, account];
  kinds.set(kind, [kind, count + step, first]);
  if (kinds.size > LIMITS.reactionKindsPerPost) {
    throw new FanlineError(
      "conflict",
      `A post takes at most ${LIMITS.reactionKindsPerPost} kinds of reaction`,
    );
  }
  const reactions = [...kinds.values()].filter((entry) => entry[1] > 0);
  draft.tallies.put({ ...tally, reactions, changed: count === 0 ? since : tally.changed });
}

/** Gives whether anything changed. That a reaction was taken back is remembered, as an unfollow is. */
export function setReaction(
  draft: Draft,
  { id, author }: StoredPost,
  { account, kind, on }: { account: AccountKey; kind: string; on: boolean },
  record: Recorder = (change) => draft.log(change),
): boolean {
  const known = draft.reaction(account, id, kind);
  const row = { account, post: id, kind, author, since: 0 };
  if (on === Boolean(known?.since)) {
    if (!known) draft.reactions.put(row);
    return false;
  }
  const change = { id: String(id), author, account, reaction: kind };
  const position = record({ kind: on ? "reaction.created" : "reaction.deleted", ...change });
  const after = { ...row, since: on ? position : 0 };
  draft.reactions.put(after);
  tallyReaction(draft, after, on ? 1 : -1);
  return true;
}

type Reacting = ParsedWrite<"react" | "unreact">;

function storedOn(
  draft: Draft,
  post: StoredPost | undefined,
  { account, kind }: Reacting,
): ReactionRow | undefined {
  return post && draft.reaction(draft.findAccount(account)?.key ?? NOBODY, post.id, kind);
}

/** A reaction to a bare repost goes to its original. One that is stored on the repost itself can be taken back. */
export function findReacted(draft: Draft, write: Reacting): StoredPost | undefined {
  const named = findPost(draft, write.post);
  return !named || storedOn(draft, named, write)?.since ? named : draft.post(subjectOf(named));
}

/** Whether the account gives this reaction, or once did. */
export function hasReaction(draft: Draft, write: Reacting): boolean {
  return storedOn(draft, findReacted(draft, write), write) !== undefined;
}
