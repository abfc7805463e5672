import { type Cursor, decodeCursor, encodeCursor, newerPosition } from "../../model/cursor.js";
import { postPageOptionsSchema } from "../../model/inputs.js";
import { LIMITS } from "../../model/limits.js";
import { parse } from "../../model/parse.js";
import { firstIdAt, type PostId, TOP } from "../../model/post-id.js";
import type { Context } from "../context.js";
import type { Slice } from "../page-json.js";
import { newerPage } from "./newer-page.js";
import { olderPage } from "./older-page.js";
import type { Reading } from "./reading.js";
import type { LivePost } from "./rules.js";

export interface PostQuery {
  limit: number;
  below: PostId;
  newer: Cursor | undefined;
  types: readonly string[] | undefined;
}

const FIRST_PAGE: PostQuery = {
  limit: LIMITS.defaultPageItems,
  below: TOP,
  newer: undefined,
  types: undefined,
};

export function parsePostQuery(options: unknown): PostQuery {
  if (options === undefined) return FIRST_PAGE;
  const {
    limit = FIRST_PAGE.limit,
    cursor,
    before,
    types,
  } = parse(postPageOptionsSchema, options, "options");
  const place = typeof cursor === "string" ? decodeCursor(cursor, "olderPosts") : undefined;
  let below = before === undefined ? TOP : firstIdAt(before);
  if (place?.kind === "olderPosts" && place.place < below) below = place.place;
  return { limit, below, newer: place?.kind === "newer" ? place : undefined, types };
}

export function postPage(context: Context, reading: Reading, query: PostQuery): Promise<Slice<LivePost>> {
  const { limit, below, newer } = query;
  if (!newer) return olderPage(context, reading, below, limit);
  return newerPage(context, reading, newerPosition(newer, reading.position), below, limit);
}

/** The page of an account that has never been used. */
export function emptyPage(position: number, newer: Cursor | undefined): Slice<never> {
  if (newer) newerPosition(newer, position);
  return { items: [], next: null, newer: encodeCursor("newer", position), more: newer && false };
}
