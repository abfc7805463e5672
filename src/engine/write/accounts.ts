import { FanlineError } from "../../model/errors.js";
import type { ParsedWrite } from "../../model/inputs.js";
import type { Draft } from "./draft.js";

export function updateAccount(draft: Draft, { account, data }: ParsedWrite<"updateAccount">): boolean {
  if (data === undefined)
    throw new FanlineError("invalid_input", "An account's update needs data; null removes it");
  const row = draft.account(account);
  const json = JSON.stringify(data);
  if (json === row.data) return false;
  draft.putAccount({ ...row, data: json });
  draft.log({ kind: "account.updated", account });
  return true;
}
