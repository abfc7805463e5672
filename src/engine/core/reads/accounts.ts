import { FanlineError } from "../../../model/errors.js";
import { LINK, type LinkKind } from "../../../model/relations.js";
import type { FollowState } from "../../../model/types.js";
import { type AccountRow, STANDING } from "../../../ports/rows.js";
import { profileJson } from "../../rules/profile-json.js";
import { closedToVisitors, isUnstated, type Viewpoint } from "../../rules/viewpoint.js";
import type { Context } from "../parts.js";
import { NOBODY } from "../rules/viewer.js";
import { accessTo } from "../rules/visibility.js";
import type { Reading } from "./reading.js";

export type ShunList = "mutes" | "blocks";

/** Undefined if the viewer may not know of it. */
export function accountJson(reading: Reading, row: AccountRow): string | undefined {
  const access = accessTo(reading, row.key, row.private);
  if (access === "hidden" || row.erased) return undefined;
  const counts = `,"followerCount":${row.followers},"followingCount":${row.following},"postCount":${row.posts}`;
  return profileJson(row, access === "open", counts);
}

/** An account that was never used has no row, and looks like any other with nothing in it. */
async function rowsOf({ store }: Context, { view }: Reading, names: string[]): Promise<AccountRow[]> {
  const rows = await store.accounts.byName(names);
  const unused = {
    key: NOBODY,
    followers: 0,
    following: 0,
    posts: 0,
    standing: STANDING.unclaimed,
    data: null,
    privateSet: false,
    erased: false,
    pin: null,
    changed: 0,
  };
  return names.map(
    (name) => rows.find((row) => row.name === name) ?? { ...unused, name, private: view.defaultPrivate },
  );
}

async function kindsBetween({ store }: Context, [from, to]: [AccountRow, AccountRow]): Promise<LinkKind[]> {
  return (await store.accounts.linksTo(from.key, [to.key])).map(({ kind }) => kind);
}

function notFound(name: string): FanlineError {
  return new FanlineError("not_found", `There is no account ${JSON.stringify(name)} that you may see`);
}

export async function readAccount(
  context: Context,
  reading: Reading,
  name: string,
  viewpoint: Viewpoint,
): Promise<string> {
  const [row] = (await rowsOf(context, reading, [name])) as [AccountRow];
  await reading.confirm();
  const json = accountJson(reading, row);
  if (!json) throw notFound(name);
  if (row.private && isUnstated(viewpoint)) throw closedToVisitors("account");
  return json;
}

/** Others may ask only where they could see the answer in the follower's own list, and never learn of a request. */
export async function followState(
  context: Context,
  reading: Reading,
  names: [follower: string, followee: string],
  party: boolean,
): Promise<FollowState> {
  const rows = (await rowsOf(context, reading, names)) as [AccountRow, AccountRow];
  const [follower, followee] = rows.map(({ key, private: isPrivate }) => accessTo(reading, key, isPrivate));
  if (!party && follower !== "open") throw notFound(names[0]);
  if (!party && followee === "hidden") throw notFound(names[1]);
  const links = await kindsBetween(context, rows);
  return { following: links.includes(LINK.follow), pending: party && links.includes(LINK.request) };
}

/** Whether the first account has muted, or blocked, the second. */
export async function shuns(
  context: Context,
  reading: Reading,
  list: ShunList,
  names: [string, string],
): Promise<boolean> {
  const rows = (await rowsOf(context, reading, names)) as [AccountRow, AccountRow];
  return (await kindsBetween(context, rows)).includes(list === "mutes" ? LINK.mute : LINK.block);
}
