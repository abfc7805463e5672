import type { AccountKey } from "../../../model/change.js";
import { LINK } from "../../../model/relations.js";
import type { AccountRow } from "../../../ports/rows.js";
import type { LinkList, Range } from "../../../ports/store.js";
import type { Entry } from "../../core/lists/entry-page.js";
import type { Context } from "../../core/parts.js";
import { accountJson } from "../../core/reads/accounts.js";
import type { Reading } from "../../core/reads/reading.js";
import { NOBODY } from "../../core/rules/viewer.js";
import { accessTo, isPublic } from "../../core/rules/visibility.js";
import { profileJson } from "../../rules/profile-json.js";
import { closedToVisitors, isUnstated, type Viewpoint } from "../../rules/viewpoint.js";

const LISTS = {
  followers: { kind: LINK.follow, direction: "in" },
  following: { kind: LINK.follow, direction: "out" },
  requests: { kind: LINK.request, direction: "in" },
  mutes: { kind: LINK.mute, direction: "out" },
  blocks: { kind: LINK.block, direction: "out" },
} satisfies Record<string, LinkList>;

export type AccountList = keyof typeof LISTS;

/** The account's key, if it has one and the viewer may look into it. */
export async function openAccount(
  reading: Reading,
  name: string,
  viewpoint: Viewpoint,
): Promise<AccountKey | undefined> {
  const { view, viewer } = reading;
  const key = await view.accountKeys.find(name);
  if (!viewer) return key;
  const isPrivate =
    key === undefined
      ? view.defaultPrivate
      : !viewer.follows(key) && !(await reading.gather((facts) => isPublic(reading, key, facts)));
  const access = accessTo(reading, key ?? NOBODY, isPrivate);
  if (access === "closed" && isUnstated(viewpoint)) throw closedToVisitors("account");
  return access === "open" ? key : undefined;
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
  const others = links.map(([other]) => other);
  const rows = await accountsByKey(context, others);
  const shuns = list === "blocks" || list === "mutes";
  const between = shuns && reading.viewer ? await context.store.accounts.linksTo(account, others) : [];
  const blockers = new Set(between.flatMap(({ kind, target }) => (kind === LINK.blockedBy ? target : [])));
  // One has to see whom one has blocked or muted, to be able to undo it. Of one's blocker, that is the name alone.
  const named = (row: AccountRow): string =>
    blockers.has(row.key) ? JSON.stringify({ id: row.name }) : profileJson(row, false);
  return links.map(([other, since]) => {
    const row = rows.get(other);
    return { since, json: row && (accountJson(reading, row) ?? (shuns ? named(row) : undefined)) };
  });
}
