import { aliasOf } from "../../../model/alias.js";
import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { type PostId, parsePostId, timeOf } from "../../../model/post-id.js";
import { isByExternalId } from "../../../model/post-ref.js";
import type { ImportCounts, ParsedRecord } from "../../../model/records.js";
import type { Post } from "../../../model/types.js";
import { carriersOf, STANDING, type StoredPost, subjectOf } from "../../../ports/rows.js";
import type { Draft } from "../../core/commit/draft.js";
import { findPost } from "../../core/commit/draft-scene.js";
import type { Needs } from "../../core/commit/needs.js";
import { conflictOver, isRepeat, postTimeMs, refuseFuture, withParent } from "../posts/content.js";
import { countPost, declareNewPost, newPostRow, noteMentions, tombstoneOf } from "../posts/rows.js";
import { findNamed, type Place, placeUnder } from "../posts/thread.js";

export type Counted = keyof ImportCounts;

export function declareImportedPost(needs: Needs, record: ParsedRecord<"post">): void {
  declareNewPost(needs, record);
  if (record.via !== undefined) needs.parent(record.via);
  for (const name of record.closedTo ?? []) needs.feed(name);
  const id = record.id === undefined ? undefined : parsePostId(record.id);
  if (id === undefined) return;
  needs.post(String(id));
  needs.timesMs.add(timeOf(id));
}

function keptId({ id, createdAt }: ParsedRecord<"post">): PostId | undefined {
  if (id === undefined) return undefined;
  const kept = parsePostId(id);
  if (kept !== undefined && timeOf(kept) === (createdAt ?? timeOf(kept))) return kept;
  throw new FanlineError(
    "invalid_input",
    "id is not one that Fanline gave this post; put your own in externalId",
  );
}

function judgeKnown(known: StoredPost, record: ParsedRecord<"post">): Counted {
  if (!known.json || record.deleted) return !known.json && record.deleted ? "present" : "skipped";
  // Two imported rows that disagree are ambiguous. Whatever was written live simply wins.
  const disagrees = record.externalId && known.arrival === 0 && !record.editedAt && !isRepeat(known, record);
  if (disagrees && !(JSON.parse(known.json) as Post).editedAt) throw conflictOver(record);
  return "present";
}

/** Skips a post whose parent's author was erased, as its audience is unknown. A tombstone hides its replies too. */
function skipOrphan(draft: Draft, { author, externalId, createdAt }: ParsedRecord<"post">): Counted {
  if (!externalId) return "skipped";
  const known = findPost(draft, { author, externalId });
  if (known) return known.json ? "present" : "skipped";
  const id = draft.nextId(postTimeMs(createdAt, draft.nowMs));
  draft.putPost(tombstoneOf(newPostRow(draft, id, { author, externalId, visibility: "feeds" }, undefined)));
  return "skipped";
}

function withoutErased(draft: Draft, record: ParsedRecord<"post">): ParsedRecord<"post"> {
  if (!record.feeds && !record.notify && !record.closedTo) return record;
  const isLiving = (name: string): boolean => !draft.isErased(name) && !draft.isAbandoned(name);
  const [feeds, closedTo] = [record.feeds?.filter(isLiving), record.closedTo?.filter(isLiving)];
  const living = {
    ...record,
    feeds,
    closedTo,
    notify: record.notify?.filter((name) => !draft.isErased(name)),
  };
  if (record.visibility || !record.feeds?.some((name) => draft.isAbandoned(name))) return living;
  // Losing a private feed must not open the post to the followers of its tags.
  return { ...living, visibility: "feeds", closedTo: feeds?.filter((name) => draft.account(name).private) };
}

/** A post with an id comes from an export, so it keeps its exact parent, even if that is a bare repost. */
function placeOf(draft: Draft, record: ParsedRecord<"post">): Place | undefined {
  const named = findNamed(draft, record);
  if (!named || record.id === undefined) return named && placeUnder(draft, named, record);
  const via = record.via === undefined ? undefined : findPost(draft, record.via);
  if (record.via !== undefined && (!via || subjectOf(via) !== named.id))
    throw new FanlineError("invalid_input", "via is not a repost of the post that this one replies to");
  return { parent: named, via };
}

/** `heads` gathers the newest id that each source gained. */
export function importPost(
  draft: Draft,
  given: ParsedRecord<"post">,
  heads: Map<AccountKey, PostId>,
): Counted {
  const ref = given.replyTo ?? given.repostOf;
  if (draft.isErased(given.author)) return "skipped";
  if (ref && isByExternalId(ref) && draft.isErased(ref.author)) return skipOrphan(draft, given);
  const kept = keptId(given);
  const place = placeOf(draft, given);
  const record = withParent(given, place?.parent);
  const author = draft.account(record.author).key;
  const alias = aliasOf(record);
  const holder = draft.post(kept);
  const known = alias ? draft.postByAlias(author, alias) : undefined;
  if (known) return judgeKnown(known, record);
  if (holder?.author === author && holder.alias === alias) return judgeKnown(holder, record);
  if (holder && draft.accountAt(holder.author).erased) return "skipped";
  if (holder) throw new FanlineError("conflict", `id ${record.id} belongs to another post in this database`);

  refuseFuture(kept === undefined ? record.createdAt : timeOf(kept), draft.nowMs);
  const id = kept ?? draft.nextId(postTimeMs(record.createdAt, draft.nowMs));
  const input = withoutErased(draft, record);
  const row = newPostRow(draft, id, input, place);
  if (record.deleted) {
    draft.putPost(tombstoneOf(row));
    return "added";
  }
  row.changed = draft.nextPosition();
  draft.putPost(row);
  countPost(draft, row, 1);
  noteMentions(draft, id, input.notify);
  for (const source of carriersOf(row)) {
    draft.raiseStanding(source, STANDING.claimed);
    if (id > (heads.get(source) ?? -1n)) heads.set(source, id);
  }
  return "added";
}
