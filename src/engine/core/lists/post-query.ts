import type { z } from "zod";
import { type Bookmark, type Cursor, decodeBookmark, decodeCursor } from "../../../model/cursor.js";
import { LIMITS } from "../../../model/limits.js";
import { firstIdAt, type PostId, TOP } from "../../../model/post-id.js";
import type { timelineOptionsSchema } from "../../../model/timeline.js";
import type { PostRow } from "../../../ports/rows.js";

/** The options of a list of posts, in the form that the pipeline uses. */
export interface PostQuery {
  limit: number;
  below: PostId;
  newer: Cursor | undefined;
  types: readonly string[] | undefined;
  replies: boolean;
  /** Whether to rank the posts now. Only a first page does; later pages follow the order in their cursor. */
  rank: boolean;
  stories: boolean;
  bookmark: Bookmark | undefined;
}

/** `arranged` is true for a list that takes `order` and `group`. Only such a list accepts a bookmark as cursor. */
export function toPostQuery(options: z.output<typeof timelineOptionsSchema>, arranged = false): PostQuery {
  const { limit = LIMITS.defaultPageItems, cursor, before, types, replies = true } = options;
  const bookmark = arranged && cursor ? decodeBookmark(cursor) : undefined;
  const place = typeof cursor === "string" && !bookmark ? decodeCursor(cursor, "olderPosts") : undefined;
  let below = before === undefined ? TOP : firstIdAt(before);
  if (place?.kind === "olderPosts" && place.place < below) below = place.place;
  const newer = place?.kind === "newer" ? place : undefined;
  const rank = options.order === "ranked" && !place && !bookmark;
  return { limit, below, newer, types, replies, rank, stories: options.group === "stories", bookmark };
}

export function passesFilters({ below, types, replies }: PostQuery, { id, type, thread }: PostRow): boolean {
  if (types && (type === null || !types.includes(type))) return false;
  return (replies || thread?.parent.as !== "reply") && id < below;
}
