import { randomUUID } from "node:crypto";
import { hashName } from "../../../model/erased-name.js";
import { FanlineError } from "../../../model/errors.js";
import type { ParsedWrite } from "../../../model/inputs.js";
import { type AccountRow, STANDING } from "../../../ports/rows.js";
import type { Draft } from "../../core/commit/draft.js";
import type { Needs } from "../../core/commit/needs.js";
import { Pair, type Recorder } from "../relations/pair.js";

export function declareAccountEdit(
  needs: Needs,
  name: string,
  edit: { private?: boolean | undefined },
): void {
  if (edit.private) needs.closingAccount(name);
  else needs.account(name);
}

/**
 * Anybody can follow a name before its owner has it. So when an account goes private before its first post, those
 * who came that early have to ask like the rest.
 */
export function putEditedAccount(draft: Draft, row: AccountRow, record?: Recorder): void {
  const closing = row.private && !draft.accountAt(row.key).private;
  draft.putAccount(row);
  if (row.privateSet || row.data !== null) draft.raiseStanding(row.key, STANDING.claimed);
  if (!closing || row.followers === 0) return;
  const marks = draft.earlyFollows
    .inGroup(row.key)
    .flatMap(({ actor, target, kind }) => draft.link(actor, target, kind) ?? []);
  for (const mark of marks.sort((a, b) => a.since - b.since)) {
    draft.links.remove(mark);
    if (row.standing === STANDING.active || draft.accountAt(mark.actor).erased) continue;
    const pair = new Pair(draft, mark.actor, row.key, record);
    pair.end("follow");
    pair.start("request");
  }
}

export function updateAccount(draft: Draft, edit: ParsedWrite<"updateAccount">): boolean {
  if (edit.data === undefined && edit.private === undefined) {
    throw new FanlineError("invalid_input", "An account's update needs private or data; null removes data");
  }
  const row = draft.account(edit.account);
  const data = edit.data === undefined ? row.data : JSON.stringify(edit.data);
  const privacy = edit.private === undefined ? row : { private: edit.private, privateSet: true };
  if (data === row.data && privacy.private === row.private && privacy.privateSet === row.privateSet)
    return false;
  const flipped = privacy.private !== row.private || undefined;
  const changed = draft.log({ kind: "account.updated", account: row.key, privacy: flipped });
  putEditedAccount(draft, {
    ...row,
    data,
    private: privacy.private,
    privateSet: privacy.privateSet,
    changed,
  });
  return true;
}

/** Only the tombstone, which hides the account at once. What it left is purged in batches, so as not to hold the log. */
export function eraseAccount(draft: Draft, name: string): boolean {
  const repeated = draft.isErased(name);
  const wasPrivate = draft.isAbandoned(name) || (!repeated && draft.account(name).private);
  // Even so: the name may since have gone to somebody who has a token, and has only read.
  draft.erasedNames.put({ hash: hashName(name), timeMs: draft.nowMs, private: wasPrivate });
  if (repeated) return false;
  const row = draft.account(name);
  draft.putAccount({ ...row, name: `erased:${randomUUID()}`, data: null, erased: true });
  const position = draft.log({ kind: "account.erased", account: row.key });
  draft.erasures.put({ account: row.key, name, position, purged: false });
  return true;
}
