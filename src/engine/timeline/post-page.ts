import { encodeCursor, newerPosition } from "../../model/cursor.js";
import type { Page } from "../../model/types.js";
import type { PostList } from "../core/lists/post-list.js";
import { type PostQuery, passesFilters } from "../core/lists/post-query.js";
import type { Context } from "../core/parts.js";
import type { Reading } from "../core/reads/reading.js";
import type { Membership, Shown } from "../core/rules/admit.js";
import { newerPage } from "./newer-page.js";
import { olderPage } from "./older-page.js";

export function membershipOf(list: PostList, query: PostQuery): Membership {
  return (post, facts) => passesFilters(query, post) && list.has(post, facts);
}

/** With no list, the page of an account that has never been used, or that the viewer may not look into. */
export function postPage(
  context: Context,
  reading: Reading,
  list: PostList | undefined,
  query: PostQuery,
): Page<Shown> | Promise<Page<Shown>> {
  const { limit, below, newer } = query;
  const after = newer && newerPosition(newer, reading.position);
  if (!list)
    return { items: [], next: null, newer: encodeCursor("newer", reading.position), more: newer && false };
  const belongs = membershipOf(list, query);
  if (after === undefined) return olderPage(context, reading, list, belongs, below, limit);
  return newerPage(reading, list, belongs, after, limit);
}
