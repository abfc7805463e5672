import { isDeepStrictEqual } from "node:util";
import { externalAlias } from "../../model/alias.js";
import { FanlineError } from "../../model/errors.js";
import type { ParsedPostRef } from "../../model/inputs.js";
import { LIMITS } from "../../model/limits.js";
import { idInRef, isByExternalId, postNotFound } from "../../model/post-ref.js";
import type { StoredPost, Thread } from "../../ports/rows.js";
import type { Draft } from "./draft.js";
import type { PostInput } from "./post-content.js";

export function findPost(draft: Draft, ref: ParsedPostRef): StoredPost | undefined {
  if (!isByExternalId(ref)) return draft.post(idInRef(ref));
  const author = draft.findAccount(ref.author);
  return author && draft.postByAlias(author.key, externalAlias(ref.externalId));
}

export function isLive(draft: Draft, row: StoredPost | undefined): row is StoredPost & { json: string } {
  return Boolean(row?.json) && !draft.accountAt((row as StoredPost).author).erased;
}

/** Live, and so is all that it repeats: a post that some read can show. */
export function isShown(draft: Draft, row: StoredPost | undefined): row is StoredPost & { json: string } {
  return (
    isLive(draft, row) && (row.thread?.originals ?? []).every((id) => isLive(draft, draft.post(BigInt(id))))
  );
}

/** The post that a new one points at, live or not. To repost a bare repost is to repost its original. */
export function findParent(
  draft: Draft,
  { replyTo, repostOf }: PostInput,
  asGiven = false,
): StoredPost | undefined {
  if (replyTo && repostOf)
    throw new FanlineError("invalid_input", "A post has replyTo or repostOf, not both");
  const ref = replyTo ?? repostOf;
  if (ref === undefined || ref === null) return undefined;
  const row = findPost(draft, ref);
  if (!row) throw postNotFound(ref);
  const bare = repostOf && !asGiven && row.thread?.parent.as === "repost";
  return bare ? draft.post(BigInt((row.thread as Thread).parent.id)) : row;
}

export function threadUnder(draft: Draft, parent: StoredPost, { replyTo, text, data }: PostInput): Thread {
  const { author, visibility, thread } = parent;
  const own = { author, visibility, feeds: visibility === "feeds" ? parent.feeds : [] };
  const inherited = thread?.audiences ?? [];
  const known = inherited.some((other) => other.author === author && isDeepStrictEqual(other, own));
  const audiences = known ? inherited : [...inherited, own];
  if (audiences.length > LIMITS.threadAudiences) {
    throw new FanlineError(
      "conflict",
      `A chain of replies passes through at most ${LIMITS.threadAudiences} authors, each counted once for every audience that it posted to; reply to an earlier post`,
    );
  }
  const id = String(parent.id);
  const originals = replyTo ? [] : [id, ...(thread?.originals ?? [])];
  if (originals.length > LIMITS.quoteDepth) {
    throw new FanlineError("conflict", `Quotes nest at most ${LIMITS.quoteDepth} deep`);
  }
  const as = replyTo ? "reply" : (text ?? data ?? null) === null ? "repost" : "quote";
  return { parent: { as, id, author }, audiences, originals, order: draft.nextPosition() };
}
