// The checks from which each write makes its `authorize`.

import type { AccountKey } from "../../../model/change.js";
import { hashName } from "../../../model/erased-name.js";
import type { ParsedPostRef } from "../../../model/inputs.js";
import { postNotFound } from "../../../model/post-ref.js";
import { LINK } from "../../../model/relations.js";
import { type AccountRow, carriersOf, type StoredPost } from "../../../ports/rows.js";
import { forbid } from "../access.js";
import { whyHidden } from "../rules/visibility.js";
import type { Draft } from "./draft.js";
import { type Caller, DraftScene, findPost, isBlocked } from "./draft-scene.js";
import type { Needs } from "./needs.js";

export function declareCaller(needs: Needs, { account, audiences }: Caller): void {
  needs.account(account);
  needs.nameHashes.add(hashName(account));
  const deciding = [...audiences.values()]
    .flat()
    .flatMap((audience) => [...carriersOf(audience), ...(audience.closedTo ?? [])]);
  for (const other of new Set(deciding)) needs.pair(account, other);
}

export function requireSelf(caller: Caller, account: string): void {
  if (account !== caller.account) forbid(`This token acts only as ${JSON.stringify(caller.account)}`);
}

/** A private feed takes words from its members alone, whatever a token that was signed earlier says. */
function whyShutOut(draft: Draft, author: AccountKey, feed: AccountRow): string | undefined {
  const name = JSON.stringify(feed.name);
  if (isBlocked(draft, author, feed.key)) return `There is a block with ${name}`;
  const outside = feed.private && feed.key !== author && !draft.holds(author, feed.key, LINK.follow);
  return outside ? `${name} is private, and this account does not follow it` : undefined;
}

export function requireWelcome(draft: Draft, author: AccountKey, feeds: readonly AccountRow[]): void {
  for (const feed of feeds) {
    const reason = feed.erased ? undefined : whyShutOut(draft, author, feed);
    if (reason) forbid(reason);
  }
}

/** A hidden post gets the very answer that a missing one does. The write's `needs` must have asked for the post. */
export function requireVisible(draft: Draft, caller: Caller, ref: ParsedPostRef): StoredPost {
  const [post, scene] = [findPost(draft, ref), new DraftScene(draft, caller)];
  const audiences = post && caller.audiences.get(post.id);
  if (!post || !audiences || whyHidden(scene, post)) throw postNotFound(ref);
  // Authors always see their own posts, which must not be a way to go on speaking in a group that they have left.
  for (const { author, visibility, feeds, closedTo = feeds } of audiences) {
    if (author !== scene.viewer?.key || visibility !== "feeds") continue;
    const rows = closedTo.map((feed) => draft.accountAt(feed)).filter(({ erased }) => !erased);
    if (rows.every((feed) => whyShutOut(draft, author, feed))) requireWelcome(draft, author, rows);
  }
  return post;
}
