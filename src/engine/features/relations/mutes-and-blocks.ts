import { z } from "zod";
import { targetSchema, viewerOptionsSchema } from "../../../model/inputs.js";
import { APPLICATION } from "../../../model/principal.js";
import { LINK } from "../../../model/relations.js";
import { ownerFor } from "../../core/access.js";
import { requireSelf } from "../../core/commit/permissions.js";
import { defineWrite } from "../../core/commit/write.js";
import { defineOperation } from "../../core/operation.js";
import { accountsByName } from "../../core/reads/accounts.js";
import type { Uses } from "../../core/services.js";
import { Pair } from "./pair.js";

const tag = "Mutes and blocks";
const pathOf = (relation: "mute" | "block") => `/v1/accounts/{id:account}/${relation}s/{target}` as const;

function change(relation: "mute" | "block", holds: boolean, summary: string) {
  return defineWrite({
    summary,
    tag,
    route: `${holds ? "PUT" : "DELETE"} ${pathOf(relation)}`,
    args: ["account", "target"],
    input: targetSchema,
    needs(needs, { account, target }) {
      needs.pair(account, target);
      needs.pair(target, account);
    },
    authorize: (caller, { account }) => requireSelf(caller, account),
    undoes: ({ account, target }) => (holds ? [] : [account, target]),
    apply: (draft, { account, target }) => Pair.of(draft, account, target)[holds ? "start" : "end"](relation),
  });
}

function question<Field extends string>(relation: "mute" | "block", field: Field) {
  return defineOperation({
    kind: "read",
    access: "owner",
    summary: `Whether one account is ${field} another`,
    tag,
    route: `GET ${pathOf(relation)}`,
    args: ["account", "target", "...options"],
    input: viewerOptionsSchema.extend(targetSchema.shape),
    output: z.object({ [field]: z.boolean() }) as z.ZodType<Record<string, boolean>>,
    gives: field,
    run({ store, readings }: Uses<"store" | "readings">, principal, input) {
      ownerFor(principal, input, `${relation}s`);
      return readings.run(APPLICATION, async (reading) => {
        const [from, to] = await accountsByName(store, reading, input.account, input.target);
        const links = await store.accounts.linksTo(from.key, [to.key]);
        return { [field]: links.some(({ kind }) => kind === LINK[relation]) };
      });
    },
  });
}

export const mute = change("mute", true, "Leave an account out of one's timeline");
export const unmute = change("mute", false, "End a mute");
export const isMuting = question("mute", "muting");
export const block = change("block", true, "End follows both ways, and hide each account from the other");
export const unblock = change("block", false, "End a block; the follows do not come back");
export const isBlocking = question("block", "blocking");
