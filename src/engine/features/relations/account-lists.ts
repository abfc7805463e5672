import { z } from "zod";
import type { AccountKey } from "../../../model/change.js";
import { byAccountSchema, pageOptionsSchema } from "../../../model/inputs.js";
import { LINK } from "../../../model/relations.js";
import {
  type Account,
  accountPageSchema,
  cursorsSchema,
  type Page,
  type ShunnedAccount,
  shunnedAccountSchema,
} from "../../../model/types.js";
import type { AccountRow, Range } from "../../../ports/rows.js";
import type { LinkList, Store } from "../../../ports/store.js";
import { ownerFor, readerOf } from "../../core/access.js";
import { profileJson } from "../../core/caches/account-caches.js";
import { type Entry, entryPage, jsonList } from "../../core/lists/entry-page.js";
import { defineOperation } from "../../core/operation.js";
import { accountJson, accountsByKey, openAccount } from "../../core/reads/accounts.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Uses } from "../../core/services.js";

const LISTS = {
  followers: { kind: LINK.follow, direction: "in" },
  following: { kind: LINK.follow, direction: "out" },
  requests: { kind: LINK.request, direction: "in" },
  mutes: { kind: LINK.mute, direction: "out" },
  blocks: { kind: LINK.block, direction: "out" },
} satisfies Record<string, LinkList>;

type AccountList = keyof typeof LISTS;

async function accountEntries(
  store: Store,
  reading: Reading,
  account: AccountKey,
  list: AccountList,
  range: Range,
): Promise<Entry<string>[]> {
  const links = await store.accounts.links(account, LISTS[list], range);
  const others = links.map(([other]) => other);
  const rows = await accountsByKey(store, others);
  const shuns = list === "blocks" || list === "mutes";
  const between = shuns && reading.viewer ? await store.accounts.linksTo(account, others) : [];
  const blockers = new Set(between.flatMap(({ kind, target }) => (kind === LINK.blockedBy ? target : [])));
  // One has to see whom one has blocked or muted, to be able to undo it. Of one's blocker, that is the name alone.
  const named = (row: AccountRow): string =>
    blockers.has(row.key) ? JSON.stringify({ id: row.name }) : profileJson(row, false);
  return links.map(([other, since]) => {
    const row = rows.get(other);
    return { since, row: row && (accountJson(reading, row) ?? (shuns ? named(row) : undefined)) };
  });
}

function listOf<Item>(list: AccountList, summary: string, output: z.ZodType<Page<Item>>) {
  const own = list !== "followers" && list !== "following";
  return defineOperation({
    kind: "read",
    access: own ? "owner" : "reader",
    summary: `${summary}, the latest first`,
    tag: list === "mutes" || list === "blocks" ? "Mutes and blocks" : "Follows",
    route: `GET /v1/accounts/{id:account}/${list}`,
    args: ["account", "...options"],
    input: pageOptionsSchema.extend(byAccountSchema.shape),
    output,
    run: ({ store, readings }: Uses<"store" | "readings">, principal, input) =>
      readings.run(own ? ownerFor(principal, input, list) : readerOf(principal, input), async (reading) => {
        const key = await openAccount(reading, input.account);
        return entryPage(
          reading,
          input,
          jsonList<Item>(async (range) =>
            key === undefined ? [] : accountEntries(store, reading, key, list, range),
          ),
        );
      }),
  });
}

const shunnedPageSchema = cursorsSchema.extend({ items: z.array(shunnedAccountSchema) });

export const followers = listOf<Account>("followers", "An account's followers", accountPageSchema);
export const following = listOf<Account>(
  "following",
  "The accounts that an account follows",
  accountPageSchema,
);
/** The accounts that are waiting for this one's approval. */
export const requests = listOf<Account>("requests", "The accounts that await approval", accountPageSchema);
export const mutes = listOf<ShunnedAccount>("mutes", "The accounts that it has muted", shunnedPageSchema);
export const blocks = listOf<ShunnedAccount>("blocks", "The accounts that it has blocked", shunnedPageSchema);
