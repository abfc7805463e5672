import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { LIMITS } from "../../../model/limits.js";
import { emptyTally, type ReactionRow, type StoredPost } from "../../../ports/rows.js";
import type { Draft, Recorder } from "../../core/commit/draft.js";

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
