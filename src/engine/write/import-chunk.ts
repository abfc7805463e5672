import { aliasOf } from "../../model/alias.js";
import type { AccountKey, PulledHead } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import { type PostId, parsePostId, timeOf } from "../../model/post-id.js";
import type { ImportCounts, ParsedRecord } from "../../model/records.js";
import type { Post } from "../../model/types.js";
import type { StoredPost } from "../../ports/store.js";
import { mapIndexed } from "./batch.js";
import type { Draft } from "./draft.js";
import { startFollow } from "./follows.js";
import type { Needs, Operation } from "./needs.js";
import { conflictOver, isRepeat, postTimeMs, refuseFuture } from "./post-content.js";
import { declareNewPost, newPostRow, tombstone } from "./posts.js";

type Verdict = keyof ImportCounts;

/** What the chunk makes stale. It is logged once, in place of a job for each row. */
interface Touched {
  readers: Set<AccountKey>;
  heads: Map<AccountKey, PostId>;
}

function declare(needs: Needs, record: ParsedRecord): void {
  if (record.kind === "account") needs.names.add(record.id);
  else if (record.kind !== "post") needs.pair(record.follower, record.followee);
  else {
    declareNewPost(needs, record);
    const id = record.id === undefined ? undefined : parsePostId(record.id);
    if (id === undefined) return;
    needs.ids.add(id);
    needs.timesMs.add(timeOf(id));
  }
}

function importAccount(draft: Draft, { id, data }: ParsedRecord<"account">): Verdict {
  const known = draft.findAccount(id);
  if (known && (data === undefined || known.data !== null)) return "present";
  draft.putAccount({ ...draft.account(id), data: data === undefined ? null : JSON.stringify(data) });
  return "added";
}

function importFollow(draft: Draft, record: ParsedRecord<"follow" | "unfollow">, touched: Touched): Verdict {
  const [follower, followee] = [draft.account(record.follower).key, draft.account(record.followee).key];
  if (follower === followee) return "skipped";
  const known = draft.follow(follower, followee);
  if (known) return known.since > 0 === (record.kind === "follow") ? "present" : "skipped";
  if (record.kind === "unfollow") draft.putFollow({ follower, followee, since: 0 });
  else {
    startFollow(draft, follower, followee, draft.nextPosition());
    touched.readers.add(follower);
  }
  return "added";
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

function judgeKnown(known: StoredPost, record: ParsedRecord<"post">): Verdict {
  if (!known.json || record.deleted) return !known.json && record.deleted ? "present" : "skipped";
  // Two imported rows that disagree are ambiguous. Whatever was written live simply wins.
  const disagrees = record.externalId && known.arrival === 0 && !record.editedAt && !isRepeat(known, record);
  if (disagrees && !(JSON.parse(known.json) as Post).editedAt) throw conflictOver(record);
  return "present";
}

function importPost(draft: Draft, record: ParsedRecord<"post">, touched: Touched): Verdict {
  const kept = keptId(record);
  const author = draft.account(record.author).key;
  const alias = aliasOf(record);
  const holder = draft.post(kept);
  const known = alias ? draft.postByAlias(author, alias) : undefined;
  if (known) return judgeKnown(known, record);
  if (holder?.author === author && holder.alias === alias) return judgeKnown(holder, record);
  if (holder) throw new FanlineError("conflict", `id ${record.id} belongs to another post in this database`);

  refuseFuture(kept === undefined ? record.createdAt : timeOf(kept), draft.nowMs);
  const id = kept ?? draft.nextId(postTimeMs(record.createdAt, draft.nowMs));
  if (record.deleted) {
    draft.putPost(tombstone(id, author, alias));
    return "added";
  }
  const row = newPostRow(draft, id, record, record.editedAt);
  draft.putPost(row);
  for (const source of [author, ...row.feeds]) {
    if (id > (touched.heads.get(source) ?? -1n)) touched.heads.set(source, id);
  }
  return "added";
}

/** Adds what is missing and leaves the rest, so running it again is harmless. */
export function importOperation(records: readonly ParsedRecord[]): Operation<ImportCounts> {
  return {
    size: Math.max(1, records.length),
    declare(needs) {
      for (const record of records) declare(needs, record);
    },
    apply(draft) {
      const counts = { added: 0, present: 0, skipped: 0 };
      const touched: Touched = { readers: new Set(), heads: new Map() };
      mapIndexed(records, (record) => {
        if (record.kind === "account") counts[importAccount(draft, record)]++;
        else if (record.kind === "post") counts[importPost(draft, record, touched)]++;
        else counts[importFollow(draft, record, touched)]++;
      });
      if (touched.readers.size + touched.heads.size > 0) {
        const pulled = Array.from(touched.heads, ([source, head]): PulledHead => [source, String(head)]);
        draft.log({ kind: "imported", readers: [...touched.readers], pulled });
      }
      return counts;
    },
  };
}
