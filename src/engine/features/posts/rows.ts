import { aliasOf } from "../../../model/alias.js";
import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import type { ParsedPostRef, ParsedWrite } from "../../../model/inputs.js";
import type { PostId } from "../../../model/post-id.js";
import { isByExternalId, postNotFound } from "../../../model/post-ref.js";
import type { Post } from "../../../model/types.js";
import { type Audience, carriersOf, STANDING, type StoredPost, sourceOf } from "../../../ports/rows.js";
import type { Draft } from "../../core/commit/draft.js";
import type { Needs } from "../../core/commit/needs.js";
import { withField } from "../../page-json.js";
import { tallyChild } from "../reactions/rows.js";
import {
  conflictOver,
  digestOf,
  distinct,
  isRepeat,
  type PostInput,
  postTimeMs,
  refuseFuture,
  serializePost,
  withParent,
} from "./content.js";
import { countRepost, findSameRepost, strandReposts } from "./reposts.js";
import {
  findNamed,
  findPost,
  isLive,
  isShown,
  type Place,
  placeUnder,
  relationTo,
  threadUnder,
} from "./thread.js";

export interface Outcome {
  changed: boolean;
  /** The post, serialized. */
  json?: string;
  pending?: boolean;
}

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
function audienceOf(draft: Draft, input: PostInput & Kept): Audience {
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

function answer(draft: Draft, changed: boolean, { thread }: StoredPost, json: string): Outcome {
  const original = thread?.originals[0] === undefined ? undefined : draft.post(BigInt(thread.originals[0]));
  return { changed, json: isLive(draft, original) ? withField(json, `"original":${original.json}`) : json };
}

/** The answer to a request whose `externalId` is taken. */
function answerRepeat(draft: Draft, known: StoredPost, given: PostInput): Outcome {
  if (known.json === null)
    throw new FanlineError("gone", `externalId ${JSON.stringify(given.externalId)} was deleted`);
  const ref = given.replyTo ?? given.repostOf;
  const stored = known.thread ? draft.post(BigInt(known.thread.parent.id)) : undefined;
  // A repeat is still one when its parent has lost its externalId, as erasure makes it.
  const orphaned =
    ref && isByExternalId(ref) && !findPost(draft, ref) && stored && draft.accountAt(stored.author).erased;
  const named = orphaned ? stored : findNamed(draft, given);
  const input = withParent(given, named === stored ? named : named && placeUnder(draft, named, given).parent);
  if (!isRepeat(known, input)) throw conflictOver(input);
  return answer(draft, false, known, known.json);
}

function checkNewPost(draft: Draft, { visibility, feeds, createdAt }: PostInput): void {
  if (visibility === "feeds" && !feeds?.length) {
    throw new FanlineError("invalid_input", 'visibility "feeds" needs at least one account in feeds');
  }
  refuseFuture(createdAt, draft.nowMs);
  const abandoned = feeds?.find((feed) => draft.isAbandoned(feed));
  if (abandoned === undefined) return;
  throw new FanlineError(
    "gone",
    `The private feed ${JSON.stringify(abandoned)} was erased; to use its name again, first update that account with private true or false`,
  );
}

export function createPost(draft: Draft, given: PostInput): Outcome {
  const { author, externalId } = given;
  const known = externalId ? findPost(draft, { author, externalId }) : undefined;
  if (known) return answerRepeat(draft, known, given);
  const named = findNamed(draft, given);
  if (named && !isShown(draft, named)) throw postNotFound((given.replyTo ?? given.repostOf) as ParsedPostRef);
  checkNewPost(draft, given);
  const place = named && placeUnder(draft, named, given);
  const input = withParent(given, place?.parent);
  // One with an externalId is stored, since the application will come back for it under that name.
  if (place && !externalId && relationTo(input) === "repost") {
    const same = findSameRepost(draft, place.parent.id, audienceOf(draft, input));
    if (same) return answer(draft, false, same, same.json as string);
  }

  const row = newPostRow(draft, draft.nextId(postTimeMs(input.createdAt, draft.nowMs)), input, place);
  countPost(draft, row, 1);
  for (const key of carriersOf(row)) draft.raiseStanding(key, STANDING.active);
  const arrival = draft.log({
    kind: "post.created",
    id: String(row.id),
    sources: carriersOf(row).map((key) => sourceOf(draft.accountAt(key))),
    parent: row.thread?.parent,
    notify: noteMentions(draft, row.id, input.notify),
  });
  draft.putPost({ ...row, arrival, changed: arrival });
  return answer(draft, true, row, row.json);
}

export function editPost(draft: Draft, { post: ref, text, data }: ParsedWrite<"editPost">): Outcome {
  if (text === undefined && data === undefined) {
    throw new FanlineError("invalid_input", "An edit needs text or data; null removes either");
  }
  const row = findPost(draft, ref);
  if (!isShown(draft, row)) throw postNotFound(ref);
  const post = JSON.parse(row.json) as Post;
  const edited = {
    ...post,
    text: text === undefined ? post.text : text,
    data: data === undefined ? post.data : data,
  };
  if (serializePost(row.id, edited) === serializePost(row.id, post))
    return answer(draft, false, row, row.json);
  if (row.thread?.parent.as === "repost") {
    throw new FanlineError(
      "conflict",
      "A bare repost has nothing to edit; post a quote, with repostOf and text",
    );
  }
  if (row.thread?.parent.as === "quote" && (edited.text ?? edited.data ?? null) === null) {
    throw new FanlineError("conflict", "A quote keeps some text or data; delete it and repost instead");
  }
  const json = serializePost(row.id, edited, draft.nowMs);
  const changed = draft.log({ kind: "post.edited", id: String(row.id), carriers: carriersOf(row) });
  draft.putPost({ ...row, json, changed });
  return answer(draft, true, row, json);
}

export function deletePost(draft: Draft, ref: ParsedPostRef): Outcome {
  const row = findPost(draft, ref);
  if (isLive(draft, row)) {
    draft.putPost(bury(draft, row));
    draft.log({
      kind: "post.deleted",
      id: String(row.id),
      carriers: carriersOf(row),
      parent: row.thread?.parent,
    });
    return { changed: true };
  }
  if (row || !isByExternalId(ref)) return { changed: false };
  draft.putPost(tombstoneOf(newPostRow(draft, draft.nextId(draft.nowMs), ref, undefined)));
  return { changed: true };
}
