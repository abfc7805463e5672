import { FanlineError } from "../../model/errors.js";
import type { ParsedWrite } from "../../model/inputs.js";
import { isByExternalId } from "../../model/post-ref.js";
import type { Actor } from "../../model/types.js";
import type { Draft } from "./draft.js";
import { findPost } from "./posts.js";

function forbid(detail: string): never {
  throw new FanlineError("forbidden", detail);
}

function requireSelf(actor: Actor, account: string): void {
  if (account !== actor.account) forbid(`This token acts only as ${JSON.stringify(actor.account)}`);
}

/** Runs inside the transaction, so a post cannot change hands between the check and the write. */
export function checkPermission(draft: Draft, actor: Actor, write: ParsedWrite): void {
  switch (write.op) {
    case "post": {
      requireSelf(actor, write.author);
      for (const field of ["createdAt", "externalId"] as const) {
        if ((write[field] ?? undefined) !== undefined) forbid(`Only the admin key may set ${field}`);
      }
      const feed = write.feeds?.find((name) => !actor.feeds.includes(name));
      if (feed) forbid(`This token's feeds claim does not include ${JSON.stringify(feed)}`);
      return;
    }
    case "editPost":
    case "deletePost": {
      const post = findPost(draft, write.post);
      if (isByExternalId(write.post)) {
        requireSelf(actor, write.post.author);
        // It would bar the application from ever using that id.
        if (!post && write.op === "deletePost") forbid("Only the admin key may delete an unused externalId");
      } else if (post?.json) requireSelf(actor, draft.accountAt(post.author).name);
      return;
    }
    case "follow":
    case "unfollow":
      requireSelf(actor, write.follower);
      return;
    case "updateAccount":
      forbid("Only the admin key may change an account's data");
  }
}

export function requireWriteScope(actor: Actor): void {
  if (actor.scope !== "write") forbid('This token can only read; writing takes scope "write"');
}
