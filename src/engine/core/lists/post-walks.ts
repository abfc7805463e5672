// The two ways through a list of posts: down from an id, and on from a position in the order of arrival.

import type { Position } from "../../../model/change.js";
import { encodeCursor, newerPosition } from "../../../model/cursor.js";
import { LIMITS } from "../../../model/limits.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import type { Page } from "../../../model/types.js";
import type { Parts } from "../parts.js";
import { admit, bytesShown, type Membership, type Shown } from "../reads/admit.js";
import type { Reading } from "../reads/reading.js";
import { collect, type Found, type Walk } from "./collect.js";
import type { PostList } from "./post-list.js";
import { type PostQuery, passesFilters } from "./post-query.js";

export interface ListRead extends Pick<Parts, "settings" | "counters"> {
  reading: Reading;
  list: PostList;
  query: PostQuery;
}

export function membershipOf({ list, query }: ListRead): Membership {
  return (post, scene) => passesFilters(query, post) && list.has(post, scene);
}

/** The next posts below an id, newest first. They come from the caches while those can vouch for them. */
export function olderPosts(
  read: ListRead,
  start: PostId,
  limit: number,
  belongs = membershipOf(read),
): Promise<Found<Shown, PostId>> {
  const { counters, reading, list } = read;
  let useCaches = true;
  const walk: Walk<Shown, PostId> = {
    async step(below, count) {
      const merging = useCaches ? list.cached(below, count) : undefined;
      let merged = merging instanceof Promise ? await merging : merging;
      if (!merged || merged.floor >= below) {
        useCaches = false;
        counters.storeFallbacks++;
        merged = await list.stored(below, count);
      }
      const { ids, floor } = merged;
      counters.postLookups += ids.length;
      const admitting = admit(reading, ids, belongs, LIMITS.pageBytes);
      const rows = admitting instanceof Promise ? await admitting : admitting;
      return { rows, looked: ids.length, rest: floor > BOTTOM ? floor : undefined };
    },
    between: ({ id }) => id,
    bytesOf: bytesShown,
  };
  return start > BOTTOM
    ? collect(reading, walk, start, limit)
    : Promise.resolve({ rows: [], rest: undefined });
}

/** The earliest arrivals after a position, in that order. */
function newerPosts(read: ListRead, start: Position, limit: number): Promise<Found<Shown, Position>> {
  const { reading, list } = read;
  const walk: Walk<Shown, Position> = {
    async step(after, count) {
      const arrivals = await list.arrivals(after, count);
      const ids = [...new Set(arrivals.map(([id]) => id))];
      const rows = await admit(reading, ids, membershipOf(read), LIMITS.pageBytes);
      return { rows, looked: count, rest: arrivals[count - 1]?.[1] };
    },
    between: (_, next) => next.arrival - 1,
    bytesOf: bytesShown,
  };
  return collect(reading, walk, start, limit);
}

export const newestFirst = (a: Shown, b: Shown): number => (a.id < b.id ? 1 : -1);

/** One page in time order. */
export async function postsInTime(read: ListRead, limit: number): Promise<Page<Shown>> {
  const {
    reading: { position },
    query,
  } = read;
  if (query.newer) {
    const { rows, rest } = await newerPosts(read, newerPosition(query.newer, position), limit);
    const newer = encodeCursor("newer", rest ?? position);
    return { items: rows.sort(newestFirst), next: null, newer, more: rest !== undefined };
  }
  const { rows, rest } = await olderPosts(read, query.below, limit);
  const next = rest === undefined ? null : encodeCursor("olderPosts", rest);
  return { items: rows, next, newer: encodeCursor("newer", position) };
}
