import { FanlineError } from "../../../model/errors.js";
import type { ParsedWrite } from "../../../model/inputs.js";
import { isByExternalId, postNotFound } from "../../../model/post-ref.js";
import type { Draft } from "../../core/commit/draft.js";
import type { Needs, Operation } from "../../core/commit/needs.js";
import { type Caller, checkPermission, declareCaller } from "../../core/commit/permissions.js";
import { declareAccountEdit, eraseAccount, updateAccount } from "../accounts/edit.js";
import { createPost, declareNewPost, deletePost, editPost, type Outcome } from "../posts/rows.js";
import { findPost, isLive, isShown } from "../posts/thread.js";
import { findReacted, hasReaction, setReaction } from "../reactions/rows.js";
import { Pair } from "../relations/pair.js";

/** The names in a write that only takes something away. It must not bring one that was erased back into use. */
function undone(write: ParsedWrite): string[] {
  switch (write.op) {
    case "unfollow":
      return [write.follower, write.followee];
    case "removeFollower":
      return [write.account, write.follower];
    case "unmute":
    case "unblock":
      return [write.account, write.target];
    case "unreact":
    case "erase":
      return [write.account];
    case "deletePost":
      return isByExternalId(write.post) ? [write.post.author] : [];
    default:
      return [];
  }
}

function declare(needs: Needs, write: ParsedWrite, caller: Caller | undefined): void {
  needs.erasedNames ||= undone(write).length > 0;
  if (write.op === "post") {
    declareNewPost(needs, write);
    if (caller) for (const feed of write.feeds ?? []) needs.pair(write.author, feed);
  } else if ("kind" in write) needs.reaction(write.account, write.post, write.kind);
  else if ("post" in write) {
    if (write.op === "deletePost") needs.burial(write.post);
    else needs.post(write.post);
    // Deleting a post that is yet to come takes an id for its tombstone.
    needs.timesMs.add(needs.nowMs);
  } else if ("followee" in write) needs.pair(write.follower, write.followee);
  else if ("follower" in write) needs.pair(write.follower, write.account);
  else if ("target" in write) {
    needs.pair(write.account, write.target);
    needs.pair(write.target, write.account);
  } else if (write.op === "erase") needs.feed(write.account);
  else declareAccountEdit(needs, write.account, write);
}

function react(draft: Draft, write: ParsedWrite<"react" | "unreact">): boolean {
  const { op, post: ref, kind, account } = write;
  if (op === "react" && !isShown(draft, findPost(draft, ref))) throw postNotFound(ref);
  const post = findReacted(draft, write);
  return (
    isLive(draft, post) &&
    setReaction(draft, post, { account: draft.account(account).key, kind, on: op === "react" })
  );
}

/**
 * The application's undoing is remembered even if there was nothing to undo, since a backfill may be on its way to
 * that row. A token must not be able to store names or words by that means.
 */
function storesOnlyWords(draft: Draft, write: ParsedWrite): boolean {
  if (write.op === "unreact") return !hasReaction(draft, write);
  return undone(write).some((name) => !draft.findAccount(name));
}

function apply(draft: Draft, write: ParsedWrite, caller: Caller | undefined): Outcome | boolean {
  if (write.op !== "erase" && undone(write).some((name) => draft.isErased(name))) return false;
  if (caller && storesOnlyWords(draft, write)) return false;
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

function bytesOf(write: ParsedWrite): number {
  const text = "text" in write ? write.text?.length : 0;
  return (text ?? 0) + ("data" in write && write.data ? JSON.stringify(write.data).length : 0);
}

export function batchOperation(
  writes: readonly ParsedWrite[],
  caller: Caller | undefined,
): Operation<Outcome[]> {
  return {
    size: Math.max(1, writes.length),
    bytes: writes.reduce((sum, write) => sum + bytesOf(write), 0),
    declare(needs) {
      if (caller) declareCaller(needs, caller);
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
