import { FanlineError } from "../../model/errors.js";
import { LINK } from "../../model/relations.js";
import type { FollowState } from "../../model/types.js";
import type { AccountRow } from "../../ports/rows.js";
import type { Context } from "../context.js";
import { profileJson } from "../rules/profile-json.js";
import type { Reading } from "../rules/reading.js";
import { NOBODY } from "../rules/viewer.js";
import { accessTo } from "../rules/visibility.js";

export type ShunList = "mutes" | "blocks";

/** Undefined if the viewer may not know of it. */
export function accountJson(reading: Reading, row: AccountRow): string | undefined {
  const access = accessTo(reading, row.key, row.private);
  if (access === "hidden" || row.erased) return undefined;
  const counts = `,"followerCount":${row.followers},"followingCount":${row.following},"postCount":${row.posts}`;
  return profileJson(row, access === "open", counts);
}

/** An account that was never used has no row, and looks like any other with nothing in it. */
async function rowsOf({ store, settings }: Context, names: string[]): Promise<AccountRow[]> {
  const rows = await store.accounts.byName(names);
  const unused = {
    key: NOBODY,
    followers: 0,
    following: 0,
    posts: 0,
    data: null,
    privateSet: false,
    erased: false,
    pin: null,
    changed: 0,
  };
  return names.map(
    (name) => rows.find((row) => row.name === name) ?? { ...unused, name, private: settings.defaultPrivate },
  );
}

function notFound(name: string): FanlineError {
  return new FanlineError("not_found", `There is no account ${JSON.stringify(name)} that you may see`);
}

export async function readAccount(context: Context, reading: Reading, name: string): Promise<string> {
  const [row] = (await rowsOf(context, [name])) as [AccountRow];
  await reading.confirm();
  const json = accountJson(reading, row);
  if (!json) throw notFound(name);
  return json;
}

/** Others may ask only where they could see the answer in one of the two accounts' lists, and never learn of a request. */
export async function followState(
  context: Context,
  reading: Reading,
  names: [follower: string, followee: string],
  party: boolean,
): Promise<FollowState> {
  const rows = (await rowsOf(context, names)) as [AccountRow, AccountRow];
  const access = rows.map(({ key, private: isPrivate }) => accessTo(reading, key, isPrivate));
  if (!party && (access.includes("hidden") || !access.includes("open"))) {
    throw notFound(names[Math.max(0, access.indexOf("hidden"))] as string);
  }
  const links = await context.store.accounts.linksBetween(rows[0].key, rows[1].key);
  return { following: links.includes(LINK.follow), pending: party && links.includes(LINK.request) };
}

/** Whether the first account has muted, or blocked, the second. */
export async function shuns(context: Context, list: ShunList, names: [string, string]): Promise<boolean> {
  const [account, target] = (await rowsOf(context, names)) as [AccountRow, AccountRow];
  const links = await context.store.accounts.linksBetween(account.key, target.key);
  return links.includes(list === "mutes" ? LINK.mute : LINK.block);
}
