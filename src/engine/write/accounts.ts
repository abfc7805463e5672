import { randomUUID } from "node:crypto";
import { hashName } from "../../model/erased-name.js";
import { FanlineError } from "../../model/errors.js";
import type { ParsedWrite } from "../../model/inputs.js";
import type { Draft } from "./draft.js";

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
  draft.putAccount({ ...row, data, private: privacy.private, privateSet: privacy.privateSet, changed });
  return true;
}

/** Only the tombstone, which hides the account at once. What it left is purged in batches, so as not to hold the log. */
export function eraseAccount(draft: Draft, name: string): boolean {
  const repeated = draft.isErased(name);
  // Even so: the name may since have gone to somebody who has a token, and has only read.
  draft.erasedNames.put({ hash: hashName(name), timeMs: draft.nowMs });
  if (repeated) return false;
  const row = draft.account(name);
  draft.putAccount({ ...row, name: `erased:${randomUUID()}`, data: null, erased: true });
  const position = draft.log({ kind: "account.erased", account: row.key });
  draft.erasures.put({ account: row.key, name, position, purged: false });
  return true;
}
