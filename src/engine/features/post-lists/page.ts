// The pipeline of every list of posts. A list supplies its sources, as a `PostList`, and gets the rest from here:
// merge, filters and rules (core/lists), then order (ranking), group (stories), include, and present.

import type { EncodedPage } from "../../../model/answer.js";
import type { Post } from "../../../model/types.js";
import { listPage } from "../../core/lists/collect.js";
import type { PostList } from "../../core/lists/post-list.js";
import type { PostQuery } from "../../core/lists/post-query.js";
import { postsInTime } from "../../core/lists/post-walks.js";
import type { Parts } from "../../core/parts.js";
import { answerFields, type Include, postBytes } from "../../core/reads/present.js";
import type { Reading } from "../../core/reads/reading.js";
import { authorsInclude } from "../accounts/authors.js";
import type { Ranker } from "../ranking/ranker.js";
import { reactionsInclude } from "../reactions/include.js";
import { itemBytes } from "../stories/present.js";
import { arrange } from "./arrange.js";

export type PostListServices = Pick<Parts, "settings" | "counters"> & { ranker: Ranker };

const INCLUDES = { reactions: reactionsInclude, authors: authorsInclude };
type IncludeNames = readonly (keyof typeof INCLUDES)[] | undefined;

export function includesOf(names: IncludeNames): Include[] {
  return Array.from(new Set(names), (name) => INCLUDES[name]);
}

export function pageOfPosts(
  { settings, counters, ranker }: PostListServices,
  reading: Reading,
  list: PostList,
  query: PostQuery,
  names: IncludeNames,
): Promise<EncodedPage<Post>> {
  const read = { settings, counters, reading, list, query };
  const includes = names ? includesOf(names) : [];
  if (query.rank || query.stories || query.bookmark) {
    return listPage(
      reading,
      query.limit,
      (limit) => arrange({ ...read, query: { ...query, limit } }, ranker),
      {
        item: (item, facts) => itemBytes(reading, item, includes, facts),
        fields: names && ((items, facts) => answerFields(reading, items.flat(), includes, facts)),
      },
    );
  }
  return listPage(reading, query.limit, (limit) => postsInTime(read, limit), {
    item: (post, facts) => postBytes(reading, post, includes, facts),
    fields: names && ((posts, facts) => answerFields(reading, posts, includes, facts)),
  });
}
