import type { AccountKey } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import { LINK } from "../../model/relations.js";
import type { AccountRow } from "../../ports/rows.js";
import type { LinkList, Range } from "../../ports/store.js";
import type { Context } from "../context.js";
import { profileJson } from "../rules/profile-json.js";
import type { Reading } from "../rules/reading.js";
import { accessTo } from "../rules/visibility.js";
import { accountJson } from "./account.js";
import type { Entry } from "./entry-page.js";

const LISTS = {
  followers: { kind: LINK.follow, direction: "in" },
  following: { kind: LINK.follow, direction: "out" },
  requests: { kind: LINK.request, direction: "in" },
  mutes: { kind: LINK.mute, direction: "out" },
  blocks: { kind: LINK.block, direction: "out" },
} satisfies Record<string, LinkList>;

export type AccountList = keyof typeof LISTS;

/** The account's key, if it has one and the viewer may look into it. */
export async function openAccount(reading: Reading, name: string): Promise<AccountKey | undefined> {
  const { accountKeys, rows } = reading.view;
  const key = await accountKeys.find(name);
  if (key === undefined || !reading.viewer) return key;
  const profile = await reading.gather((facts) => facts.get(rows.profiles, key));
  return profile && accessTo(reading, key, profile.private) === "open" ? key : undefined;
}

export function requireOwner(account: string, viewer: string | undefined, what: string): void {
  if (viewer !== undefined && viewer !== account) {
    throw new FanlineError("forbidden", `Only ${JSON.stringify(account)} may read its ${what}`);
  }
}

export async function accountsByKey(
  { store }: Context,
  keys: AccountKey[],
): Promise<Map<AccountKey, AccountRow>> {
  const rows = await store.accounts.byKey([...new Set(keys)]);
  return new Map(rows.filter(({ erased }) => !erased).map((row) => [row.key, row]));
}

export async function accountEntries(
  context: Context,
  reading: Reading,
  account: AccountKey,
  list: AccountList,
  range: Range,
): Promise<Entry[]> {
  const links = await context.store.accounts.links(account, LISTS[list], range);
  const rows = await accountsByKey(
    context,
    links.map(([other]) => other),
  );
  return links.map(([other, since]) => {
    const row = rows.get(other);
    // One has to see whom one has blocked or muted, to be able to undo it.
    const named = row && (list === "blocks" || list === "mutes") ? profileJson(row, false) : undefined;
    return { since, json: (row && accountJson(reading, row)) ?? named };
  });
}
