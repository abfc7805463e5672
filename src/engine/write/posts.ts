import { aliasOf } from "../../model/alias.js";
import type { AccountKey } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import type { ParsedPostRef, ParsedWrite } from "../../model/inputs.js";
import type { PostId } from "../../model/post-id.js";
import { isByExternalId, postNotFound } from "../../model/post-ref.js";
import type { Post } from "../../model/types.js";
import { carriersOf, type StoredPost, sourceOf } from "../../ports/rows.js";
import { withField } from "../page-json.js";
import type { Draft } from "./draft.js";
import type { Needs } from "./needs.js";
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
} from "./post-content.js";
import { tallyChild } from "./reactions.js";
import { findParent, findPost, isLive, isShown, threadUnder } from "./thread.js";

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
  for (const name of input.feeds ?? []) needs.account(name);
  for (const name of input.notify ?? []) needs.account(name);
  for (const ref of [input.replyTo, input.repostOf]) if (ref) needs.post(ref);
  needs.timesMs.add(postTimeMs(input.createdAt, needs.nowMs));
}

/** A new post's row, neither counted nor yet put in the draft. */
export function newPostRow(
  draft: Draft,
  id: PostId,
  input: PostInput & { editedAt?: number | null; id?: string },
  parent: StoredPost | undefined,
): StoredPost & { json: string } {
  const author = draft.account(input.author).key;
  const named = distinct(input.feeds)?.map((name) => draft.account(name)) ?? [];
  // A post that comes with its id got its default when it was first made, whatever its feeds have become since.
  const closed = input.id === undefined && named.some((feed) => feed.private);
  const visibility = input.visibility ?? (closed ? "feeds" : undefined);
  return {
    id,
    author,
    feeds: named.map(({ key }) => key),
    visibility: visibility ?? "public",
    type: input.type ?? null,
    arrival: 0,
    changed: 0,
    thread: parent ? threadUnder(draft, parent, input) : null,
    json: serializePost(id, closed ? { ...input, visibility } : input, input.editedAt),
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
  for (const key of carriersOf(row)) draft.count(key, "posts", step);
  if (row.thread) tallyChild(draft, row.thread.parent, step);
}

/** Keeps who could see the post, since only they may be told that it is gone. */
export function tombstoneOf(row: StoredPost): StoredPost {
  return { ...row, json: null, digest: null };
}

/** Uncounts a live post, and gives its tombstone. */
export function bury(draft: Draft, row: StoredPost): StoredPost {
  countPost(draft, row, -1);
  return tombstoneOf(row);
}

function answer(draft: Draft, changed: boolean, { thread }: StoredPost, json: string): Outcome {
  const original = thread?.originals[0] === undefined ? undefined : draft.post(BigInt(thread.originals[0]));
  return { changed, json: isLive(draft, original) ? withField(json, `"original":${original.json}`) : json };
}

export function createPost(draft: Draft, given: PostInput): Outcome {
  const { author, externalId } = given;
  const known = externalId ? findPost(draft, { author, externalId }) : undefined;
  if (known?.json === null)
    throw new FanlineError("gone", `externalId ${JSON.stringify(externalId)} was deleted`);
  const named = given.replyTo ?? given.repostOf;
  // A repeat is still one when its parent has lost its externalId, as erasure makes it.
  const orphaned = named && isByExternalId(named) && !findPost(draft, named);
  const kept = orphaned && known?.thread ? draft.post(BigInt(known.thread.parent.id)) : undefined;
  const parent = kept && draft.accountAt(kept.author).erased ? kept : findParent(draft, given);
  const input = withParent(given, parent);
  if (known) {
    if (!isRepeat(known, input)) throw conflictOver(input);
    return answer(draft, false, known, known.json);
  }
  if (named && !isShown(draft, findPost(draft, named))) throw postNotFound(named);
  if (input.visibility === "feeds" && !input.feeds?.length) {
    throw new FanlineError("invalid_input", 'visibility "feeds" needs at least one account in feeds');
  }
  refuseFuture(input.createdAt, draft.nowMs);

  const row = newPostRow(draft, draft.nextId(postTimeMs(input.createdAt, draft.nowMs)), input, parent);
  countPost(draft, row, 1);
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
