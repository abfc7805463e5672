import { FanlineError } from "../../model/errors.js";
import type { ParsedWrite } from "../../model/inputs.js";
import { postNotFound } from "../../model/post-ref.js";
import { eraseAccount, updateAccount } from "./accounts.js";
import type { Draft } from "./draft.js";
import { Pair } from "./links.js";
import type { Needs, Operation } from "./needs.js";
import { type Caller, checkPermission } from "./permissions.js";
import { createPost, declareNewPost, deletePost, editPost, type Outcome } from "./posts.js";
import { setReaction } from "./reactions.js";
import { findPost, isLive } from "./thread.js";

function declare(needs: Needs, write: ParsedWrite, caller: Caller | undefined): void {
  if (write.op === "post") {
    declareNewPost(needs, write);
    if (caller) for (const feed of write.feeds ?? []) needs.pair(write.author, feed);
  } else if ("kind" in write) needs.reaction(write.account, write.post, write.kind);
  else if ("post" in write) {
    needs.post(write.post);
    // Deleting a post that is yet to come takes an id for its tombstone.
    needs.timesMs.add(needs.nowMs);
  } else if ("followee" in write) needs.pair(write.follower, write.followee);
  else if ("follower" in write) needs.pair(write.follower, write.account);
  else if ("target" in write) {
    needs.pair(write.account, write.target);
    needs.pair(write.target, write.account);
  } else {
    needs.account(write.account);
    needs.erasedNames ||= write.op === "erase";
  }
}

function react(draft: Draft, { op, post: ref, kind, account }: ParsedWrite<"react" | "unreact">): boolean {
  const post = findPost(draft, ref);
  const on = op === "react";
  if (isLive(draft, post)) return setReaction(draft, post, { account: draft.account(account).key, kind, on });
  if (on) throw postNotFound(ref);
  return false;
}

function apply(draft: Draft, write: ParsedWrite, caller: Caller | undefined): Outcome | boolean {
  switch (write.op) {
    case "post":
      return createPost(draft, write);
    case "editPost":
      return editPost(draft, write);
    case "deletePost":
      return deletePost(draft, write.post);
    case "follow":
      return Pair.of(draft, write.follower, write.followee).follow(Boolean(caller || write.ask));
    case "unfollow":
      return Pair.of(draft, write.follower, write.followee).unfollow();
    case "approve":
      return Pair.of(draft, write.follower, write.account).approve();
    case "removeFollower":
      return Pair.of(draft, write.follower, write.account).unfollow();
    case "mute":
    case "block":
      return Pair.of(draft, write.account, write.target).start(write.op);
    case "unmute":
    case "unblock":
      return Pair.of(draft, write.account, write.target).end(write.op === "unmute" ? "mute" : "block");
    case "react":
    case "unreact":
      return react(draft, write);
    case "updateAccount":
      return updateAccount(draft, write);
    case "erase":
      return eraseAccount(draft, write.account);
  }
}

/** Like `map`, but a failure says which item it was. */
export function mapIndexed<Item, Result>(items: readonly Item[], work: (item: Item) => Result): Result[] {
  return Array.from(items, (item, index) => {
    try {
      return work(item);
    } catch (error) {
      throw error instanceof FanlineError ? new FanlineError(error.code, error.message, { index }) : error;
    }
  });
}

export function batchOperation(
  writes: readonly ParsedWrite[],
  caller: Caller | undefined,
): Operation<Outcome[]> {
  return {
    size: Math.max(1, writes.length),
    declare(needs) {
      for (const write of writes) declare(needs, write, caller);
    },
    apply: (draft) =>
      mapIndexed(writes, (write) => {
        if (caller) checkPermission(draft, caller, write);
        const outcome = apply(draft, write, caller);
        return typeof outcome === "boolean" ? { changed: outcome } : outcome;
      }),
  };
}
