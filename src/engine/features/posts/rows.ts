import { aliasOf } from "../../../model/alias.js";
import { Encoded } from "../../../model/answer.js";
import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { Post } from "../../../model/types.js";
import { toUtf8, withField } from "../../../model/utf8.js";
import { type Audience, carriersOf, type StoredPost } from "../../../ports/rows.js";
import type { Draft } from "../../core/commit/draft.js";
import { isLive } from "../../core/commit/draft-scene.js";
import type { Needs } from "../../core/commit/needs.js";
import type { Outcome } from "../../core/commit/write.js";
import { digestOf, distinct, type PostInput, postTimeMs, serializePost } from "./content.js";
import { countRepost, strandReposts, tallyChild } from "./reposts.js";
import { type Place, relationTo, threadUnder } from "./thread.js";

export function declareNewPost(needs: Needs, input: PostInput): void {
  const alias = aliasOf(input);
  if (alias) needs.alias(input.author, alias);
  needs.account(input.author);
  for (const name of input.feeds ?? []) needs.feed(name);
  for (const name of input.notify ?? []) needs.account(name);
  for (const ref of [input.replyTo, input.repostOf]) if (ref) needs.parent(ref);
  if (input.repostOf && relationTo(input) === "repost") needs.newRepost(input, input.repostOf);
  needs.timesMs.add(postTimeMs(input.createdAt, needs.nowMs));
}

/** What only an import gives. */
interface Kept {
  id?: string;
  editedAt?: number | null;
  closedTo?: string[];
}

/** With no `visibility`, a post that names any private feed is for the followers of those alone. */
export function audienceOf(draft: Draft, input: PostInput & Kept): Audience {
  const author = draft.account(input.author).key;
  const named = distinct(input.feeds)?.map((name) => draft.account(name)) ?? [];
  const feeds = named.map(({ key }) => key);
  // A post that comes with its id got its default when it was first made, whatever its feeds have become since.
  if (input.visibility || input.id !== undefined) {
    const closedTo = input.closedTo?.map((name) => draft.account(name).key);
    return { author, feeds, visibility: input.visibility ?? "public", closedTo };
  }
  const closed = named.filter((feed) => feed.private).map(({ key }) => key);
  if (closed.length === 0) return { author, feeds, visibility: "public" };
  return { author, feeds, visibility: "feeds", closedTo: closed.length < feeds.length ? closed : undefined };
}

/** A new post's row, neither counted nor yet put in the draft. */
export function newPostRow(
  draft: Draft,
  id: PostId,
  input: PostInput & Kept,
  place: Place | undefined,
): StoredPost & { json: string } {
  const { author, feeds, visibility, closedTo } = audienceOf(draft, input);
  return {
    id,
    author,
    feeds,
    visibility,
    closedTo,
    type: input.type ?? null,
    arrival: 0,
    changed: 0,
    thread: place ? threadUnder(draft, place, author, input) : null,
    json: serializePost(id, visibility === "feeds" ? { ...input, visibility } : input, input.editedAt),
    alias: aliasOf(input),
    digest: input.externalId ? digestOf(input) : null,
  };
}

/** Gives the accounts, or undefined if there are none. */
export function noteMentions(
  draft: Draft,
  id: PostId,
  names: string[] | null | undefined,
): AccountKey[] | undefined {
  if (!names?.length) return undefined;
  const accounts = [...new Set(names)].map((name) => draft.account(name).key);
  for (const account of accounts) draft.mentions.put([account, id]);
  return accounts;
}

export function countPost(draft: Draft, row: StoredPost, step: 1 | -1): void {
  const { thread } = row;
  if (thread && thread.parent.as !== "reply") countRepost(draft, row, thread, step);
  else {
    for (const key of carriersOf(row)) draft.count(key, "posts", step);
    if (thread) tallyChild(draft, thread.parent, step);
  }
}

/** Keeps who could see the post, since only they may be told that it is gone. */
export function tombstoneOf(row: StoredPost): StoredPost {
  return { ...row, json: null, digest: null };
}

/** Uncounts a live post with its reposts, and gives its tombstone. */
export function bury(draft: Draft, row: StoredPost): StoredPost {
  countPost(draft, row, -1);
  strandReposts(draft, row.id);
  return tombstoneOf(row);
}

export function outcomeOf(draft: Draft, changed: boolean, { thread }: StoredPost, json: string): Outcome {
  const original = thread?.originals[0] === undefined ? undefined : draft.post(BigInt(thread.originals[0]));
  return { changed, json: isLive(draft, original) ? withField(json, `"original":${original.json}`) : json };
}

/** The answer to a write that gives its post. */
export const postIn = ({ json }: Outcome): Encoded<Post> => new Encoded(toUtf8(json as string));
