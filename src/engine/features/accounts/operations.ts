import type { z } from "zod";
import { Encoded } from "../../../model/answer.js";
import { FanlineError } from "../../../model/errors.js";
import { accountEditSchema, byAccountSchema, viewerOptionsSchema } from "../../../model/inputs.js";
import { APPLICATION, type Principal } from "../../../model/principal.js";
import { type Account, accountSchema } from "../../../model/types.js";
import { toUtf8 } from "../../../model/utf8.js";
import { closedToVisitors, isAccount, isAssumed, readerOf } from "../../core/access.js";
import type { Draft } from "../../core/commit/draft.js";
import { defineWrite } from "../../core/commit/write.js";
import { defineOperation } from "../../core/operation.js";
import { accountJson, accountNotFound, accountsByName } from "../../core/reads/accounts.js";
import type { Uses } from "../../core/services.js";
import { declareAccountEdit, putEditedAccount } from "./edit.js";

const updateSchema = accountEditSchema.extend(byAccountSchema.shape);

function update(draft: Draft, edit: z.output<typeof updateSchema>): boolean {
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

function readAccount(
  { store, readings }: Uses<"store" | "readings">,
  reader: Principal,
  name: string,
): Promise<Encoded<Account>> {
  // An account sees all of itself, even before its first use.
  return readings.run(isAccount(reader, name) ? APPLICATION : reader, async (reading) => {
    const [row] = await accountsByName(store, reading, name);
    await reading.confirm();
    const json = accountJson(reading, row);
    if (!json) throw accountNotFound(name);
    if (row.private && isAssumed(reader)) closedToVisitors("account");
    return new Encoded(toUtf8<Account>(json));
  });
}

export const getAccount = defineOperation({
  kind: "read",
  access: "reader",
  summary: "An account's counts and data; one that was never used has counts of 0",
  tag: "Accounts",
  route: "GET /v1/accounts/{id:account}",
  args: ["account", "...options"],
  input: viewerOptionsSchema.extend(byAccountSchema.shape),
  output: accountSchema,
  run: (services: Uses<"store" | "readings">, principal, input) =>
    readAccount(services, readerOf(principal, input), input.account),
});

export const updateAccount = defineWrite({
  summary: "Make an account private or public, or set its data; null removes the data",
  tag: "Accounts",
  route: "PATCH /v1/accounts/{id:account}",
  args: ["account", "...edit"],
  input: updateSchema,
  output: accountSchema,
  body: accountEditSchema,
  example: { data: { name: "Alice" } },
  statuses: { 200: "The account as it now is" },
  needs: (needs, input) => declareAccountEdit(needs, input.account, input),
  authorize: "admin",
  apply: update,
  answer: (_, { account }, services) => readAccount(services, APPLICATION, account),
});
