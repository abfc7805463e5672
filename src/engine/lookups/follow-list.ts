import { decodeCursor, encodeCursor, newerPosition } from "../../model/cursor.js";
import { pageOptionsSchema } from "../../model/inputs.js";
import { LIMITS } from "../../model/limits.js";
import { parse } from "../../model/parse.js";
import type { Direction, FollowRange } from "../../ports/store.js";
import type { Context } from "../context.js";
import type { View } from "../log/view.js";
import type { Slice } from "../page-json.js";
import { accountJson } from "./account.js";

/** An account's followers or those it follows, the latest follow first. */
export async function followList(
  { store }: Context,
  { position, accountKeys }: View,
  account: string,
  direction: Direction,
  options: unknown,
): Promise<Slice<{ json: string }>> {
  const { limit = LIMITS.defaultPageItems, cursor } = parse(pageOptionsSchema, options ?? {}, "options");
  const place = typeof cursor === "string" ? decodeCursor(cursor, "olderAccounts") : undefined;
  const range: FollowRange = { after: 0, upTo: position, order: "latest", limit: limit + 1 };
  if (place?.kind === "newer")
    Object.assign(range, { after: newerPosition(place, position), order: "earliest" });
  else if (place) range.upTo = Math.min(position, Number(place.place));

  const key = accountKeys.get(account) ?? (await accountKeys.load(account));
  const follows = key === undefined ? [] : await store.accounts.follows(key, direction, range);
  const beyond = follows.splice(limit)[0]?.[1];
  const rows = new Map(
    (await store.accounts.byKey(follows.map(([other]) => other))).map((row) => [row.key, row]),
  );
  const items = follows.flatMap(([other]) => {
    const row = rows.get(other);
    return row ? { json: accountJson(row.name, row) } : [];
  });

  if (range.order === "earliest") {
    const newer = encodeCursor("newer", beyond === undefined ? position : beyond - 1);
    return { items: items.reverse(), next: null, newer, more: beyond !== undefined };
  }
  const next = beyond === undefined ? null : encodeCursor("olderAccounts", beyond);
  return { items, next, newer: encodeCursor("newer", position) };
}
