import type { AccountRow } from "../../ports/store.js";

/** An account that was never used has no row, and looks like any other with nothing in it. */
export function accountJson(name: string, row: AccountRow | undefined): string {
  const counts = `"followerCount":${row?.followers ?? 0},"followingCount":${row?.following ?? 0}`;
  const data = row?.data && row.data !== "null" ? `,"data":${row.data}` : "";
  return `{"id":${JSON.stringify(name)},${counts},"postCount":${row?.posts ?? 0},"private":false${data}}`;
}
