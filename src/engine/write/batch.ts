import { FanlineError } from "../../model/errors.js";
import type { ParsedWrite } from "../../model/inputs.js";
import type { Actor } from "../../model/types.js";
import { updateAccount } from "./accounts.js";
import type { Draft } from "./draft.js";
import { follow, unfollow } from "./follows.js";
import type { Needs, Operation } from "./needs.js";
import { checkPermission } from "./permissions.js";
import { createPost, declareNewPost, declareRef, deletePost, editPost, type Outcome } from "./posts.js";

function declare(needs: Needs, write: ParsedWrite): void {
  if (write.op === "post") declareNewPost(needs, write);
  else if (write.op === "editPost" || write.op === "deletePost") declareRef(needs, write.post);
  else if (write.op === "updateAccount") needs.names.add(write.account);
  else needs.pair(write.follower, write.followee);
}

function apply(draft: Draft, write: ParsedWrite): Outcome {
  switch (write.op) {
    case "post":
      return createPost(draft, write);
    case "editPost":
      return editPost(draft, write);
    case "deletePost":
      return deletePost(draft, write.post);
    case "follow":
      return { changed: follow(draft, write.follower, write.followee) };
    case "unfollow":
      return { changed: unfollow(draft, write.follower, write.followee) };
    case "updateAccount":
      return { changed: updateAccount(draft, write) };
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
  actor: Actor | undefined,
): Operation<Outcome[]> {
  return {
    size: Math.max(1, writes.length),
    declare(needs) {
      for (const write of writes) declare(needs, write);
    },
    apply: (draft) =>
      mapIndexed(writes, (write) => {
        if (actor) checkPermission(draft, actor, write);
        return apply(draft, write);
      }),
  };
}
