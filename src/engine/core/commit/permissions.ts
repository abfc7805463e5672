import type { AccountKey } from "../../../model/change.js";
import { hashName } from "../../../model/erased-name.js";
import { FanlineError } from "../../../model/errors.js";
import type { ParsedPostRef, ParsedWrite } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import type { PostId } from "../../../model/post-id.js";
import { isByExternalId, postNotFound } from "../../../model/post-ref.js";
import type { Actor } from "../../../model/types.js";
import { type AccountRow, type Audience, carriersOf, type StoredPost } from "../../../ports/rows.js";
import { findPost, isShown } from "../../features/posts/thread.js";
import { findReacted, hasReaction } from "../../features/reactions/rows.js";
import { Pair } from "../../features/relations/pair.js";
import { refuseOutlived } from "../outlived-tokens.js";
import { NOBODY } from "../rules/viewer.js";
import { type Relations, whyOutside } from "../rules/visibility.js";
import type { Draft } from "./draft.js";
import type { Needs } from "./needs.js";

/** A token, and for each post that its writes name, the audiences that it has to be in to see that. */
export interface Caller extends Actor {
  audiences: ReadonlyMap<PostId, readonly Audience[]>;
}

export function declareCaller(needs: Needs, { account, audiences }: Caller): void {
  needs.account(account);
  needs.nameHashes.add(hashName(account));
  const deciding = [...audiences.values()]
    .flat()
    .flatMap((audience) => [...carriersOf(audience), ...(audience.closedTo ?? [])]);
  for (const other of new Set(deciding)) needs.pair(account, other);
}

/** As they stand after the writes before this one. */
function relationsOf(draft: Draft, caller: Caller): Relations {
  const key = draft.findAccount(caller.account)?.key ?? NOBODY;
  const towards = (other: AccountKey): Pair | undefined =>
    draft.accountAt(other).erased ? undefined : new Pair(draft, key, other);
  return {
    key,
    follows: (other) => other === key || Boolean(towards(other)?.has("follow")),
    blocks: (other) => Boolean(towards(other)?.blocked),
  };
}

function forbid(detail: string): never {
  throw new FanlineError("forbidden", detail);
}

function requireSelf(caller: Caller, account: string): void {
  if (account !== caller.account) forbid(`This token acts only as ${JSON.stringify(caller.account)}`);
}

/** A private feed takes words from its members alone, whatever a token that was signed earlier says. */
function whyShutOut(draft: Draft, author: AccountKey, feed: AccountRow): string | undefined {
  const [pair, name] = [new Pair(draft, author, feed.key), JSON.stringify(feed.name)];
  if (pair.blocked) return `There is a block with ${name}`;
  const outside = feed.private && feed.key !== author && !pair.has("follow");
  return outside ? `${name} is private, and this account does not follow it` : undefined;
}

function requireWelcome(draft: Draft, author: AccountKey, feeds: readonly AccountRow[]): void {
  for (const feed of feeds) {
    const reason = feed.erased ? undefined : whyShutOut(draft, author, feed);
    if (reason) forbid(reason);
  }
}

/** A hidden post gets the very answer that a missing one does. */
function requireVisible(draft: Draft, caller: Caller, ref: ParsedPostRef): void {
  const post = findPost(draft, ref);
  const relations = relationsOf(draft, caller);
  const within = (audience: Audience): boolean => {
    const reason = whyOutside(relations, audience);
    return reason === "private_author" ? !draft.accountAt(audience.author).private : !reason;
  };
  const audiences = post && caller.audiences.get(post.id);
  if (!isShown(draft, post) || !audiences?.every(within)) throw postNotFound(ref);
  // Authors always see their own posts, which must not be a way to go on speaking in a group that they have left.
  for (const { author, visibility, feeds, closedTo = feeds } of audiences) {
    if (author !== relations.key || visibility !== "feeds") continue;
    const rows = closedTo.map((feed) => draft.accountAt(feed)).filter(({ erased }) => !erased);
    if (rows.every((feed) => whyShutOut(draft, author, feed))) requireWelcome(draft, author, rows);
  }
}

function authorOf(draft: Draft, ref: ParsedPostRef): string | undefined {
  const post = findPost(draft, ref);
  return post && draft.accountAt(post.author).name;
}

function checkPost(draft: Draft, caller: Caller, write: ParsedWrite<"post">): void {
  requireSelf(caller, write.author);
  for (const field of ["createdAt", "externalId", "notify"] as const) {
    if ((write[field] ?? undefined) !== undefined) forbid(`Only the admin key may set ${field}`);
  }
  for (const feed of write.feeds ?? []) {
    if (!caller.feeds.includes(feed))
      forbid(`This token's feeds claim does not include ${JSON.stringify(feed)}`);
    requireWelcome(draft, draft.account(write.author).key, [draft.account(feed)]);
  }
  for (const ref of [write.replyTo, write.repostOf]) if (ref) requireVisible(draft, caller, ref);
}

function checkEdit(draft: Draft, { author, feeds }: StoredPost): void {
  requireWelcome(
    draft,
    author,
    feeds.map((feed) => draft.accountAt(feed)),
  );
}

/** A post has room for only so many kinds, and one account must not be able to take it all. */
function checkNewKind(draft: Draft, post: PostId, { account, kind }: ParsedWrite<"react">): void {
  const kinds = draft.tallies.get(post)?.reactions ?? [];
  const key = draft.findAccount(account)?.key;
  const opened = kinds.filter(([, , first]) => first === key).length;
  if (opened >= LIMITS.newKindsPerToken && !kinds.some(([known]) => known === kind)) {
    forbid(
      `A token may be the first to use at most ${LIMITS.newKindsPerToken} kinds of reaction on one post`,
    );
  }
}

export function refsIn(write: ParsedWrite): ParsedPostRef[] {
  if (write.op === "post") return [write.replyTo ?? [], write.repostOf ?? []].flat();
  return "post" in write ? [write.post] : [];
}

export function checkPermission(draft: Draft, caller: Caller, write: ParsedWrite): void {
  refuseOutlived(caller, draft.erasedAt(caller.account));
  switch (write.op) {
    case "post":
      checkPost(draft, caller, write);
      break;
    case "editPost":
    case "deletePost":
      if (isByExternalId(write.post)) requireSelf(caller, write.post.author);
      // One may always delete one's own post, even a reply to what one can no longer see.
      if (write.op === "deletePost" && authorOf(draft, write.post) === caller.account) break;
      requireVisible(draft, caller, write.post);
      requireSelf(caller, authorOf(draft, write.post) as string);
      checkEdit(draft, findPost(draft, write.post) as StoredPost);
      break;
    case "react":
    case "unreact": {
      requireSelf(caller, write.account);
      if (write.op === "react" || !hasReaction(draft, write)) requireVisible(draft, caller, write.post);
      const post = findReacted(draft, write);
      if (write.op === "react" && post) checkNewKind(draft, post.id, write);
      break;
    }
    case "follow":
    case "unfollow":
      requireSelf(caller, write.follower);
      break;
    case "updateAccount":
    case "erase":
      forbid(`Only the admin key may ${write.op === "erase" ? "erase" : "change"} an account`);
      break;
    default:
      requireSelf(caller, write.account);
  }
}

export function requireWriteScope(actor: Actor): void {
  if (actor.scope !== "write") forbid('This token can only read; writing takes scope "write"');
}
