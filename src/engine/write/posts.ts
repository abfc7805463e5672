import { aliasOf, externalAlias, fieldsOfAlias } from "../../model/alias.js";
import type { AccountKey } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import type { ParsedPostRef, ParsedWrite } from "../../model/inputs.js";
import type { PostId } from "../../model/post-id.js";
import { idInRef, isByExternalId, postNotFound } from "../../model/post-ref.js";
import type { Post } from "../../model/types.js";
import type { StoredPost } from "../../ports/store.js";
import type { Draft } from "./draft.js";
import type { Needs } from "./needs.js";
import {
  conflictOver,
  digestOf,
  isRepeat,
  type PostInput,
  postTimeMs,
  refuseFuture,
  serializePost,
} from "./post-content.js";

export interface Outcome {
  changed: boolean;
  /** The post, serialized. */
  json?: string;
}

export function declareNewPost(needs: Needs, input: PostInput): void {
  const alias = aliasOf(input);
  if (alias) needs.alias(input.author, alias);
  needs.names.add(input.author);
  for (const feed of input.feeds ?? []) needs.names.add(feed);
  needs.timesMs.add(postTimeMs(input.createdAt, needs.nowMs));
}

export function declareRef(needs: Needs, ref: ParsedPostRef): void {
  if (isByExternalId(ref)) {
    needs.alias(ref.author, externalAlias(ref.externalId));
    // Deleting a post that is yet to come takes an id for its tombstone.
    needs.timesMs.add(needs.nowMs);
    return;
  }
  const id = idInRef(ref);
  if (id !== undefined) needs.ids.add(id);
}

export function findPost(draft: Draft, ref: ParsedPostRef): StoredPost | undefined {
  if (!isByExternalId(ref)) return draft.post(idInRef(ref));
  const author = draft.findAccount(ref.author);
  return author && draft.postByAlias(author.key, externalAlias(ref.externalId));
}

/** A new post's row, counted for each account that carries it, and not yet put in the draft. */
export function newPostRow(draft: Draft, id: PostId, input: PostInput, editedMs?: number | null): StoredPost {
  const author = draft.account(input.author).key;
  const feeds = [...new Set(input.feeds)]
    .map((name) => draft.account(name).key)
    .filter((key) => key !== author);
  for (const key of [author, ...feeds]) draft.count(key, "posts", 1);
  return {
    id,
    author,
    feeds,
    type: input.type ?? null,
    arrival: 0,
    json: serializePost(id, input, editedMs),
    alias: aliasOf(input),
    digest: input.externalId ? digestOf(input) : null,
  };
}

export function tombstone(id: PostId, author: AccountKey, alias: string | null): StoredPost {
  return { id, author, alias, feeds: [], type: null, arrival: 0, json: null, digest: null };
}

function namesOf(draft: Draft, row: StoredPost): { id: string; author: string; externalId?: string } {
  const { externalId } = fieldsOfAlias(row.alias);
  return { id: String(row.id), author: draft.accountAt(row.author).name, externalId };
}

export function createPost(draft: Draft, input: PostInput): Outcome {
  const { author, externalId } = input;
  const known = externalId ? findPost(draft, { author, externalId }) : undefined;
  if (known) {
    if (!known.json) throw new FanlineError("gone", `externalId ${JSON.stringify(externalId)} was deleted`);
    if (!isRepeat(known, input)) throw conflictOver(input);
    return { changed: false, json: known.json };
  }
  refuseFuture(input.createdAt, draft.nowMs);
  const row = newPostRow(draft, draft.nextId(postTimeMs(input.createdAt, draft.nowMs)), input);
  const sources = [row.author, ...row.feeds].map((key) => ({
    key,
    followers: draft.accountAt(key).followers,
  }));
  draft.putPost({ ...row, arrival: draft.log({ kind: "post.created", ...namesOf(draft, row), sources }) });
  return { changed: true, json: row.json as string };
}

export function editPost(draft: Draft, { post: ref, text, data }: ParsedWrite<"editPost">): Outcome {
  if (text === undefined && data === undefined) {
    throw new FanlineError("invalid_input", "An edit needs text or data; null removes either");
  }
  const row = findPost(draft, ref);
  if (!row?.json) throw postNotFound(ref);
  const post = JSON.parse(row.json) as Post;
  const edited = {
    ...post,
    text: text === undefined ? post.text : text,
    data: data === undefined ? post.data : data,
  };
  if (serializePost(row.id, edited) === serializePost(row.id, post))
    return { changed: false, json: row.json };
  const json = serializePost(row.id, edited, draft.nowMs);
  draft.putPost({ ...row, json });
  draft.log({ kind: "post.edited", ...namesOf(draft, row) });
  return { changed: true, json };
}

export function deletePost(draft: Draft, ref: ParsedPostRef): Outcome {
  const row = findPost(draft, ref);
  if (row?.json) {
    for (const key of [row.author, ...row.feeds]) draft.count(key, "posts", -1);
    draft.putPost(tombstone(row.id, row.author, row.alias));
    draft.log({ kind: "post.deleted", ...namesOf(draft, row) });
    return { changed: true };
  }
  if (row || !isByExternalId(ref)) return { changed: false };
  draft.putPost(
    tombstone(draft.nextId(draft.nowMs), draft.account(ref.author).key, externalAlias(ref.externalId)),
  );
  return { changed: true };
}
