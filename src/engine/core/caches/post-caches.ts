import type { PostId } from "../../../model/post-id.js";
import { toUtf8 } from "../../../model/utf8.js";
import { type PostRow, unreadBytes } from "../../../ports/rows.js";
import type { PostReader } from "../../../ports/store.js";
import type { Counters } from "../counters.js";
import { PostTable } from "./post-table.js";
import { ROW_BYTES, RowCache } from "./row-cache.js";

/** A body up to this size comes with its row, which saves nearly every page a second query. */
const EAGER_BODY_BYTES = 4_096;
const ID_BYTES = 48;

/** Their `json` is `Utf8`, ready to send; rules/present.ts is what turns it into an answer. */
export interface PostCaches {
  /** For judging. A large body may be unread, so a post that is passed over costs little, whatever its size. */
  posts: RowCache<PostId, PostRow>;
  /** For showing: the same rows, each with its body. */
  wholePosts: RowCache<PostId, PostRow>;
}

/** About what a row takes on the heap, and so what it costs to load. */
export function postRowBytes({ json, type, feeds, thread }: PostRow): number {
  let bytes = ROW_BYTES + (json?.length ?? 0) + 2 * (type?.length ?? 0) + 8 * feeds.length;
  if (!thread) return bytes;
  for (const audience of thread.audiences) bytes += ROW_BYTES / 2 + 8 * audience.feeds.length;
  return bytes + ROW_BYTES + (thread.originals.length + (thread.above?.length ?? 0)) * ID_BYTES;
}

/** The two share one table, in which a whole row takes the place of its outline. */
export function createPostCaches(store: PostReader, counters: Counters, budgetBytes: number): PostCaches {
  async function load(ids: readonly PostId[], mostBytes?: number): Promise<Map<PostId, PostRow>> {
    counters.postLoads += ids.length;
    const rows = await store.byId(ids, mostBytes);
    for (const row of rows) row.json &&= toUtf8(row.json);
    return new Map(rows.map((row) => [row.id, row]));
  }

  const table = new PostTable(budgetBytes, postRowBytes);
  return {
    posts: new RowCache({ table, load: (ids) => load(ids, EAGER_BODY_BYTES) }),
    wholePosts: new RowCache({
      table: {
        empty: false,
        get(id) {
          const row = table.get(id);
          return row?.json && unreadBytes(row.json) ? undefined : row;
        },
        set: (id, row) => table.set(id, row),
        delete: (id) => table.delete(id),
        clear: () => table.clear(),
      },
      load,
    }),
  };
}
