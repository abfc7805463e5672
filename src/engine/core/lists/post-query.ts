import type { z } from "zod";
import { type Bookmark, type Cursor, decodeBookmark, decodeCursor } from "../../../model/cursor.js";
import { postPageOptionsSchema } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import { parse } from "../../../model/parse.js";
import { firstIdAt, type PostId, TOP } from "../../../model/post-id.js";
import { timelineOptionsSchema } from "../../../model/timeline.js";
import type { PostRow } from "../../../ports/rows.js";
import type { Viewpoint } from "../../rules/viewpoint.js";
import { type Extras, extrasOf, NO_EXTRAS } from "../reads/present.js";
import type { Want } from "../reads/readings.js";

export interface PostQuery extends Viewpoint {
  limit: number;
  below: PostId;
  newer: Cursor | undefined;
  types: readonly string[] | undefined;
  replies: boolean;
  extras: Extras;
}

export interface TimelineQuery extends PostQuery {
  /** Whether this read is to fix an order. One with a cursor follows that cursor's. */
  rank: boolean;
  stories: boolean;
  bookmark: Bookmark | undefined;
}

const FIRST_PAGE: TimelineQuery = {
  viewer: undefined,
  unrestricted: undefined,
  limit: LIMITS.defaultPageItems,
  below: TOP,
  newer: undefined,
  types: undefined,
  replies: true,
  extras: NO_EXTRAS,
  rank: false,
  stories: false,
  bookmark: undefined,
};

/** Ids fetched beyond a first page, to make up for those that the rules leave out. */
export const SPARE_IDS = 12;

function toQuery(given: z.output<typeof timelineOptionsSchema>, bookmark?: Bookmark): TimelineQuery {
  const { viewer, unrestricted, limit = FIRST_PAGE.limit, cursor, before, types, replies = true } = given;
  const place = typeof cursor === "string" && !bookmark ? decodeCursor(cursor, "olderPosts") : undefined;
  let below = before === undefined ? TOP : firstIdAt(before);
  if (place?.kind === "olderPosts" && place.place < below) below = place.place;
  const newer = place?.kind === "newer" ? place : undefined;
  const rank = given.order === "ranked" && !place && !bookmark;
  const stories = given.group === "stories";
  return {
    viewer,
    unrestricted,
    limit,
    below,
    newer,
    types,
    replies,
    extras: extrasOf(given.include),
    rank,
    stories,
    bookmark,
  };
}

export function parsePostQuery(options: unknown): PostQuery {
  return options === undefined ? FIRST_PAGE : toQuery(parse(postPageOptionsSchema, options, "options"));
}

export function parseTimelineQuery(options?: unknown): TimelineQuery {
  if (options === undefined) return FIRST_PAGE;
  const given = parse(timelineOptionsSchema, options, "options");
  return toQuery(given, given.cursor ? decodeBookmark(given.cursor) : undefined);
}

export function passesFilters({ below, types, replies }: PostQuery, { id, type, thread }: PostRow): boolean {
  if (types && (type === null || !types.includes(type))) return false;
  return (replies || thread?.parent.as !== "reply") && id < below;
}

export function wantOf(query: TimelineQuery, rankWindow: number): Want {
  const { newer, below, types, replies, limit } = query;
  // A page that is longer than the window goes on below it.
  const pageItems = query.rank ? Math.max(limit, rankWindow) : limit;
  const shallow = below === TOP && !types && replies && !query.stories && !query.bookmark;
  return { depth: newer ? 1 : shallow ? pageItems + SPARE_IDS : Infinity, pageItems };
}
