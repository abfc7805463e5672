import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { type AccountRow, newAccountRow } from "../../../ports/rows.js";
import type { Store } from "../../../ports/store.js";
import { closedToVisitors, isAssumed } from "../access.js";
import { profileJson } from "../caches/account-caches.js";
import { accountKeysIn } from "../caches/account-keys.js";
import { NOBODY } from "../rules/viewer.js";
import { accessTo } from "../rules/visibility.js";
import { ReadScene } from "./read-scene.js";
import type { Reading } from "./reading.js";

/** Undefined if the viewer may not know of it. */
export function accountJson(reading: Reading, row: AccountRow): string | undefined {
  const access = accessTo(reading, row.key, row.private);
  if (access === "hidden" || row.erased) return undefined;
  const counts = `,"followerCount":${row.followers},"followingCount":${row.following},"postCount":${row.posts}`;
  return profileJson(row, access === "open", counts);
}

export function accountNotFound(name: string): FanlineError {
  return new FanlineError("not_found", `There is no account ${JSON.stringify(name)} that you may see`);
}

/** An account that was never used has no row, and looks like any other with nothing in it. */
export async function accountsByName<Names extends string[]>(
  { accounts }: Store,
  { view }: Reading,
  ...names: Names
): Promise<{ [At in keyof Names]: AccountRow }> {
  const rows = await accounts.byName(names);
  const rowOf = (name: string): AccountRow =>
    rows.find((row) => row.name === name) ?? newAccountRow(NOBODY, name, view.defaultPrivate);
  return names.map(rowOf) as { [At in keyof Names]: AccountRow };
}

export async function accountsByKey(store: Store, keys: AccountKey[]): Promise<Map<AccountKey, AccountRow>> {
  const rows = await store.accounts.byKey([...new Set(keys)]);
  return new Map(rows.filter(({ erased }) => !erased).map((row) => [row.key, row]));
}

/** The account's key, if it has one and the viewer may look into it. */
export async function openAccount(reading: Reading, name: string): Promise<AccountKey | undefined> {
  const { view, viewer } = reading;
  const key = await accountKeysIn(view).find(name);
  if (!viewer) return key;
  const isPrivate =
    key === undefined
      ? view.defaultPrivate
      : !viewer.follows(key) &&
        !(await reading.gather((facts) => new ReadScene(reading, facts).isPublic(key)));
  const access = accessTo(reading, key ?? NOBODY, isPrivate);
  if (access === "closed" && isAssumed(reading.principal)) closedToVisitors("account");
  return access === "open" ? key : undefined;
}
