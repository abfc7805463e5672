import { randomUUID } from "node:crypto";
import { hashName } from "../../../model/erased-name.js";
import { byAccountSchema } from "../../../model/inputs.js";
import type { Draft } from "../../core/commit/draft.js";
import { defineWrite } from "../../core/commit/write.js";

/** Only the tombstone, which hides the account at once. What it left is purged in batches, so as not to hold the log. */
function eraseAccount(draft: Draft, name: string): boolean {
  const repeated = draft.isErased(name);
  const wasPrivate = draft.isAbandoned(name) || (!repeated && draft.account(name).private);
  // Recorded on a repeat too, to revoke the tokens of a new owner of the name who has only read, and so has no row.
  draft.erasedNames.put({ hash: hashName(name), timeMs: draft.nowMs, private: wasPrivate });
  if (repeated) return false;
  const row = draft.account(name);
  draft.putAccount({ ...row, name: `erased:${randomUUID()}`, data: null, erased: true });
  const position = draft.log({ kind: "account.erased", account: row.key });
  draft.erasures.put({ account: row.key, name, position, purged: false });
  return true;
}

/** The account and its posts vanish at once; what it left is then purged in the background. */
export const erase = defineWrite({
  summary: "Erase an account, and all that it left",
  tag: "Accounts",
  route: "DELETE /v1/accounts/{id:account}",
  args: ["account"],
  input: byAccountSchema,
  statuses: { 204: "It is gone from every read, and is being purged in the background" },
  needs(needs, { account }) {
    needs.feed(account);
    needs.erasedNames = true;
  },
  authorize: "admin",
  apply: (draft, { account }) => eraseAccount(draft, account),
});
