import { isDeepStrictEqual } from "node:util";
import type { AccountKey, Parent } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { LIMITS } from "../../../model/limits.js";
import { postNotFound } from "../../../model/post-ref.js";
import { type StoredPost, subjectOf, type Thread } from "../../../ports/rows.js";
import type { Draft } from "../../core/commit/draft.js";
import { findPost } from "../../core/commit/draft-scene.js";
import type { PostInput } from "./content.js";

/** The post that a new one names, live or not. */
export function findNamed(draft: Draft, { replyTo, repostOf }: PostInput): StoredPost | undefined {
  if (replyTo && repostOf)
    throw new FanlineError("invalid_input", "A post has replyTo or repostOf, not both");
  const ref = replyTo ?? repostOf;
  if (ref === undefined || ref === null) return undefined;
  const row = findPost(draft, ref);
  if (!row) throw postNotFound(ref);
  return row;
}

/** Where a new post goes in its thread. */
export interface Place {
  parent: StoredPost;
  /** The bare repost that was replied to, if it was not public. The reply is then limited to its audience too. */
  via?: StoredPost | undefined;
}

/** To reply to a bare repost, or to repost it, is to do that to its original. */
export function placeUnder(draft: Draft, named: StoredPost, { replyTo }: PostInput): Place {
  const parent = draft.post(subjectOf(named)) as StoredPost;
  const forFew = named.visibility !== "public" || draft.accountAt(named.author).private;
  return { parent, via: replyTo && named !== parent && forFew ? named : undefined };
}

export function relationTo({ replyTo, text, data }: PostInput): Parent["as"] {
  return replyTo ? "reply" : (text ?? data ?? null) === null ? "repost" : "quote";
}

/** Past this many audiences a post points at its parent's, in place of copying them. */
const COPIED_AUDIENCES = 32;

/** The audiences of a post and of all its ancestors, as a post below it keeps them. */
function audiencesBelow(draft: Draft, post: StoredPost): Pick<Thread, "audiences" | "above"> {
  const { id, author, visibility, feeds, closedTo, thread } = post;
  const own = { author, visibility, feeds: visibility === "feeds" ? (closedTo ?? feeds) : [] };
  const { audiences = [], above } = thread ?? {};
  const all = (above ?? [])
    .flatMap((part) => draft.post(BigInt(part))?.thread?.audiences ?? [])
    .concat(audiences);
  const added = all.some((other) => other.author === author && isDeepStrictEqual(other, own)) ? [] : [own];
  if (all.length + added.length > LIMITS.threadAudiences) {
    throw new FanlineError(
      "conflict",
      `A chain of replies passes through at most ${LIMITS.threadAudiences} authors, each counted once for every audience that it posted to; reply to an earlier post`,
    );
  }
  return audiences.length < COPIED_AUDIENCES
    ? { audiences: [...audiences, ...added], above }
    : { audiences: added, above: [...(above ?? []), String(id)] };
}

export function threadUnder(
  draft: Draft,
  { parent, via }: Place,
  author: AccountKey,
  input: PostInput,
): Thread {
  const [id, as, { thread }] = [String(parent.id), relationTo(input), parent];
  const originals = as === "reply" ? [] : [id, ...(thread?.originals ?? [])];
  if (originals.length > LIMITS.quoteDepth) {
    throw new FanlineError("conflict", `Quotes nest at most ${LIMITS.quoteDepth} deep`);
  }
  const continues = as === "reply" && parent.author === author && thread?.parent.as === "reply";
  const addressee = continues ? (thread.addressee ?? thread.parent.author) : author;
  return {
    parent: { as, id, author: parent.author },
    ...audiencesBelow(draft, via ?? parent),
    originals,
    order: draft.nextPosition(),
    addressee: addressee === author ? undefined : addressee,
    via: via && String(via.id),
  };
}
