import { type Cursor, decodeCursor } from "../../model/cursor.js";
import { postPageOptionsSchema } from "../../model/inputs.js";
import { LIMITS } from "../../model/limits.js";
import { parse } from "../../model/parse.js";
import { firstIdAt, type PostId, TOP } from "../../model/post-id.js";
import type { PostRow } from "../../ports/rows.js";
import { type Extras, extrasOf, NO_EXTRAS } from "../rules/present.js";
import type { Want } from "./readers.js";

export interface PostQuery {
  viewer: string | undefined;
  limit: number;
  below: PostId;
  newer: Cursor | undefined;
  types: readonly string[] | undefined;
  replies: boolean;
  extras: Extras;
}

const FIRST_PAGE: PostQuery = {
  viewer: undefined,
  limit: LIMITS.defaultPageItems,
  below: TOP,
  newer: undefined,
  types: undefined,
  replies: true,
  extras: NO_EXTRAS,
};

/** Ids fetched beyond a first page, to make up for those that the rules leave out. */
const SPARE_IDS = 12;

export function parsePostQuery(options: unknown): PostQuery {
  if (options === undefined) return FIRST_PAGE;
  const given = parse(postPageOptionsSchema, options, "options");
  const { viewer, limit = FIRST_PAGE.limit, cursor, before, types, replies = true } = given;
  const place = typeof cursor === "string" ? decodeCursor(cursor, "olderPosts") : undefined;
  let below = before === undefined ? TOP : firstIdAt(before);
  if (place?.kind === "olderPosts" && place.place < below) below = place.place;
  const newer = place?.kind === "newer" ? place : undefined;
  return { viewer, limit, below, newer, types, replies, extras: extrasOf(given.include) };
}

export function passesFilters({ below, types, replies }: PostQuery, { id, type, thread }: PostRow): boolean {
  if (types && (type === null || !types.includes(type))) return false;
  return (replies || thread?.parent.as !== "reply") && id < below;
}

export function wantOf({ newer, below, types, replies, limit }: PostQuery): Want {
  const shallow = below === TOP && !types && replies;
  return { depth: newer ? 1 : shallow ? limit + SPARE_IDS : Infinity, pageItems: limit };
}
