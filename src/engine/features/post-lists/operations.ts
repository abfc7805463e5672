import { Encoded } from "../../../model/answer.js";
import type { AccountKey } from "../../../model/change.js";
import {
  byAccountSchema,
  byPostSchema,
  postOptionsSchema,
  postPageOptionsSchema,
} from "../../../model/inputs.js";
import type { PostId } from "../../../model/post-id.js";
import { authorsField, postPageSchema, postSchema } from "../../../model/types.js";
import { withField } from "../../../model/utf8.js";
import type { PostRow } from "../../../ports/rows.js";
import type { PostReader, Store } from "../../../ports/store.js";
import { readerOf } from "../../core/access.js";
import { indexesIn } from "../../core/caches/source-indexes.js";
import { Candidates } from "../../core/lists/candidates.js";
import { NO_POSTS, type PostList, SourcedList } from "../../core/lists/post-list.js";
import { toPostQuery } from "../../core/lists/post-query.js";
import { defineOperation } from "../../core/operation.js";
import { openAccount } from "../../core/reads/accounts.js";
import { visiblePost } from "../../core/reads/posts.js";
import { answerFields, postBytes } from "../../core/reads/present.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Uses } from "../../core/services.js";
import { includesOf, type PostListServices, pageOfPosts } from "./page.js";

/** What one account carries. Its index stands in for an inbox. */
class CarriedPosts extends SourcedList implements PostList {
  constructor(
    posts: PostReader,
    reading: Reading,
    private readonly source: AccountKey,
  ) {
    super(posts, reading, Uint32Array.of(source));
  }

  has({ author, feeds }: PostRow): boolean {
    return author === this.source || feeds.includes(this.source);
  }

  async cached(below: PostId, count: number): Promise<Candidates | undefined> {
    const indexes = indexesIn(this.reading.view);
    await indexes.load(this.source);
    const index = indexes.get(this.source);
    return index && new Candidates(below, count, index);
  }

  async stored(below: PostId, count: number): Promise<Candidates> {
    return new Candidates(below, count, await this.posts.newest(this.sources, below, count));
  }
}

function repliesTo(store: Store, { position }: Reading, parent: PostId): PostList {
  return {
    has: () => true,
    cached: () => undefined,
    stored: async (below, count) =>
      new Candidates(below, count, await store.posts.newestReplies(parent, below, count)),
    arrivals: (after, count) => store.posts.replyArrivals(parent, after, position, count),
  };
}

type Needed = PostListServices & Uses<"store" | "readings">;

export const getPost = defineOperation({
  kind: "read",
  access: "reader",
  summary: "Read a post",
  tag: "Posts",
  route: "GET /v1/posts/{id:post}",
  args: ["post", "...options"],
  input: postOptionsSchema.extend(byPostSchema.shape),
  output: postSchema.extend({ authors: authorsField }),
  run: ({ store, readings }: Uses<"store" | "readings">, principal, input) =>
    readings.run(readerOf(principal, input), async (reading) => {
      const [post, includes] = [await visiblePost(store, reading, input.post), includesOf(input.include)];
      return reading.gather((facts) => {
        const [json, fields] = [
          postBytes(reading, post, includes, facts),
          answerFields(reading, [post], includes, facts),
        ];
        return new Encoded(fields ? withField(json, fields) : json);
      });
    }),
});

/** The posts that the account carries, newest first. */
export const posts = defineOperation({
  kind: "read",
  access: "reader",
  summary: "The posts that an account carries, newest first",
  tag: "Timelines",
  route: "GET /v1/accounts/{id:account}/posts",
  args: ["account", "...options"],
  input: postPageOptionsSchema.extend(byAccountSchema.shape),
  output: postPageSchema,
  run(services: Needed, principal, input) {
    const query = toPostQuery(input);
    return services.readings.run(readerOf(principal, input), async (reading) => {
      const source = await openAccount(reading, input.account);
      const list = source === undefined ? NO_POSTS : new CarriedPosts(services.store.posts, reading, source);
      return pageOfPosts(services, reading, list, query, input.include);
    });
  },
});

export const replies = defineOperation({
  kind: "read",
  access: "reader",
  summary: "The direct replies to a post, newest first",
  tag: "Posts",
  route: "GET /v1/posts/{id:post}/replies",
  args: ["post", "...options"],
  input: postPageOptionsSchema.extend(byPostSchema.shape),
  output: postPageSchema,
  run(services: Needed, principal, input) {
    const query = toPostQuery(input);
    return services.readings.run(readerOf(principal, input), async (reading) => {
      const { id } = await visiblePost(services.store, reading, input.post);
      return pageOfPosts(services, reading, repliesTo(services.store, reading, id), query, input.include);
    });
  },
});
