import { type AccountKey, type Change, isJob, type PulledHead, readersOf } from "../../../model/change.js";
import { mapIndexed } from "../../../model/errors.js";
import { compiledParser } from "../../../model/parse.js";
import type { PostId } from "../../../model/post-id.js";
import { isByExternalId, postNotFound } from "../../../model/post-ref.js";
import { type ImportCounts, type ParsedRecord, recordSchema } from "../../../model/records.js";
import type { MovedMember } from "../../../ports/notification-store.js";
import { subjectOf } from "../../../ports/rows.js";
import type { Task } from "../../core/commit/committer.js";
import type { Draft, Recorder } from "../../core/commit/draft.js";
import { findPost, isLive } from "../../core/commit/draft-scene.js";
import type { Needs } from "../../core/commit/needs.js";
import { declareAccountEdit, putEditedAccount } from "../accounts/edit.js";
import { addMembers } from "../notifications/grouping.js";
import { refuseFuture } from "../posts/content.js";
import { setReaction } from "../reactions/rows.js";
import { Pair, type Relation } from "../relations/pair.js";
import { declareNotification, importNotification } from "./import-notification.js";
import { type Counted, declareImportedPost, importPost } from "./import-post.js";

type LinkRecord = Exclude<
  ParsedRecord,
  { kind: "account" | "post" | "reaction" | "unreaction" | "erasure" | "notification" | "defaultPrivate" }
>;

const LINK_RECORDS: Record<LinkRecord["kind"], [relation: Relation, holds: boolean]> = {
  follow: ["follow", true],
  unfollow: ["follow", false],
  request: ["request", true],
  earlyFollow: ["follow", true],
  mute: ["mute", true],
  unmute: ["mute", false],
  block: ["block", true],
  unblock: ["block", false],
};

const parseRecord = compiledParser(recordSchema);

function endsOf(record: LinkRecord): [actor: string, target: string] {
  return "follower" in record ? [record.follower, record.followee] : [record.account, record.target];
}

function declare(needs: Needs, record: ParsedRecord): void {
  if (record.kind === "defaultPrivate") return;
  if (record.kind === "account") declareAccountEdit(needs, record.id, record);
  else if (record.kind === "erasure") needs.nameHashes.add(record.hash);
  else if (record.kind === "post") declareImportedPost(needs, record);
  else if (record.kind === "notification") declareNotification(needs, record);
  else if ("reaction" in record) needs.reaction(record.account, record.post, record.reaction);
  else {
    const [actor, target] = endsOf(record);
    needs.pair(actor, target);
    if (record.kind === "block") needs.pair(target, actor);
  }
}

function importAccount(
  draft: Draft,
  record: ParsedRecord<"account">,
  privacyOf: AccountKey[],
  note: Recorder,
): Counted {
  if (draft.isErased(record.id)) return "skipped";
  const known = draft.findAccount(record.id);
  const row = { ...draft.account(record.id) };
  if (row.data === null && record.data !== undefined) row.data = JSON.stringify(record.data);
  if (!row.privateSet && record.private !== undefined)
    Object.assign(row, { private: record.private, privateSet: true });
  if (known?.data === row.data && known.private === row.private) return "present";
  if (known && known.private !== row.private) privacyOf.push(row.key);
  putEditedAccount(draft, { ...row, changed: draft.nextPosition() }, note);
  return "added";
}

/** Marks a name as erased, so later rows and old tokens for it are refused. An account that has it now is kept. */
function importErasure(
  draft: Draft,
  { hash, erasedAt, private: wasPrivate = true }: ParsedRecord<"erasure">,
): Counted {
  refuseFuture(erasedAt, draft.nowMs, "erasedAt");
  if ((draft.erasedNames.get(hash)?.timeMs ?? -1) >= erasedAt) return "present";
  draft.erasedNames.put({ hash, timeMs: erasedAt, private: wasPrivate });
  return "added";
}

function importLink(draft: Draft, record: LinkRecord, note: Recorder): Counted {
  const [actor, target] = endsOf(record);
  if (draft.isErased(actor) || draft.isErased(target)) return "skipped";
  const [relation, holds] = LINK_RECORDS[record.kind];
  const pair = Pair.of(draft, actor, target, note);
  if (actor === target) return "skipped";
  if (record.kind === "earlyFollow") return pair.has("follow") && pair.markEarly() ? "added" : "present";
  if (pair.knows(relation)) return pair.has(relation) === holds ? "present" : "skipped";
  if (!holds) pair.end(relation);
  else if ((relation === "follow" || relation === "request") && (pair.blocked || pair.has("follow")))
    return "skipped";
  else pair.start(relation);
  return "added";
}

function importReaction(
  draft: Draft,
  record: ParsedRecord<"reaction" | "unreaction">,
  note: Recorder,
): Counted {
  const { post: ref, reaction: kind } = record;
  if (draft.isErased(record.account) || (isByExternalId(ref) && draft.isErased(ref.author))) return "skipped";
  const named = findPost(draft, ref);
  if (!named) throw postNotFound(ref);
  // An export names posts by id, and its reactions stay where they were.
  const post = isByExternalId(ref) ? draft.post(subjectOf(named)) : named;
  if (!isLive(draft, post)) return "skipped";
  const [account, on] = [draft.account(record.account).key, record.kind === "reaction"];
  const known = draft.reaction(account, post.id, kind);
  if (known) return known.since > 0 === on ? "present" : "skipped";
  setReaction(draft, post, { account, kind, on }, note);
  return "added";
}

/**
 * Adds what is missing and leaves the rest, so running it again is harmless. What the chunk makes stale is logged
 * once, in place of a job, an event and a notification for each row.
 */
export function importTask(given: readonly unknown[]): Task<ImportCounts> {
  const records = mapIndexed(given, (record) => parseRecord(record, "The row"));
  const members: MovedMember[] = [];
  return {
    size: Math.max(1, records.length),
    declare(needs) {
      needs.erasedNames = true;
      for (const record of records) declare(needs, record);
    },
    apply(draft) {
      // `apply` runs again if the commit is retried, so forget what the last attempt gathered.
      members.length = 0;
      const counts = { added: 0, present: 0, skipped: 0 };
      const readers = new Set<AccountKey>();
      const heads = new Map<AccountKey, PostId>();
      const privacyOf: AccountKey[] = [];
      const note: Recorder = (body) => {
        // A request that a row resolves may have been notified, and that has to be taken back.
        if (body.kind === "request.deleted") return draft.log(body);
        const change = body as Change;
        if (isJob(change)) for (const reader of readersOf(change)) readers.add(reader);
        return draft.nextPosition();
      };
      mapIndexed(records, (record) => {
        if (record.kind === "account") counts[importAccount(draft, record, privacyOf, note)]++;
        else if (record.kind === "erasure") counts[importErasure(draft, record)]++;
        else if (record.kind === "defaultPrivate")
          counts[draft.setDefaultPrivate(true) ? "added" : "present"]++;
        else if (record.kind === "post") counts[importPost(draft, record, heads)]++;
        else if (record.kind === "notification") counts[importNotification(draft, record, members)]++;
        else if ("reaction" in record) counts[importReaction(draft, record, note)]++;
        else counts[importLink(draft, record, note)]++;
      });
      if (counts.added > 0) {
        const pulled = Array.from(heads, ([source, head]): PulledHead => [source, String(head)]);
        const accounts = records.some(({ kind }) => kind === "account") || undefined;
        const notifications = records.some(({ kind }) => kind === "notification") || undefined;
        draft.log({ kind: "imported", readers: [...readers], pulled, accounts, privacyOf, notifications });
      }
      return counts;
    },
    async finish(transaction) {
      if (members.length > 0) await addMembers(await transaction.notifications(), members, false);
    },
  };
}
