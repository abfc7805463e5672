import type { Change } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { Counts } from "../../../model/status.js";
import type { Post } from "../../../model/types.js";
import { toUtf8, type Utf8 } from "../../../model/utf8.js";
import { type PostRow, unreadBytes } from "../../../ports/rows.js";
import type { PostReader } from "../../../ports/store.js";
import { type View, type ViewCache, viewCache } from "../log/view.js";
import { PostTable } from "./post-table.js";
import { ROW_BYTES, RowCache } from "./row-cache.js";

/** A body up to this size comes with its row, which saves nearly every page a second query. */
const EAGER_BODY_BYTES = 4_096;
const ID_BYTES = 48;
/** How many new posts of one look at the log are loaded ahead of their first reader. */
const WARMED_POSTS = 1_000;

/** A post whose body is ready to send. */
export interface CachedPost extends PostRow {
  json: Utf8<Post> | null;
}

/** About what a row takes on the heap, and so what it costs to load. */
export function postRowBytes({ json, type, feeds, thread }: PostRow): number {
  let bytes = ROW_BYTES + (json?.length ?? 0) + 2 * (type?.length ?? 0) + 8 * feeds.length;
  if (!thread) return bytes;
  for (const audience of thread.audiences) bytes += ROW_BYTES / 2 + 8 * audience.feeds.length;
  return bytes + ROW_BYTES + (thread.originals.length + (thread.above?.length ?? 0)) * ID_BYTES;
}

function postsChangedBy(change: Change): PostId[] | undefined {
  if (change.kind === "purged") return change.posts.map(BigInt);
  // A new post counts too: somebody may have guessed its id, and be loading its absence.
  return "sources" in change || "carriers" in change ? [BigInt(change.id)] : undefined;
}

/** Two caches that share one table, in which a whole row takes the place of its outline. */
class PostCaches implements ViewCache {
  /** For judging. A large body is left unread, so a post that is passed over costs little, whatever its size. */
  readonly outlines: RowCache<PostId, CachedPost>;
  /** For showing: the same rows, each with its body. */
  readonly whole: RowCache<PostId, CachedPost>;
  private readonly table: PostTable<CachedPost>;
  private readonly created: PostId[] = [];
  /** Rows that this process has committed, until the view comes to their commit. */
  private readonly handed = new Map<PostId, CachedPost>();

  constructor(
    private readonly view: View,
    store: PostReader,
    counters: Counts,
    budgetBytes: number,
  ) {
    async function load(ids: readonly PostId[], mostBytes?: number): Promise<Map<PostId, CachedPost>> {
      counters.postLoads += ids.length;
      const rows = await store.byId(ids, mostBytes);
      for (const row of rows) row.json &&= toUtf8(row.json);
      return new Map(rows.map((row) => [row.id, row as CachedPost]));
    }
    const table = new PostTable<CachedPost>(budgetBytes, postRowBytes);
    this.table = table;
    this.outlines = new RowCache({ table, load: (ids) => load(ids, EAGER_BODY_BYTES) });
    this.whole = new RowCache({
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
    });
  }

  /** Takes the posts of a commit that has succeeded, so that they need not be loaded. Only readers make that pay. */
  hand(rows: readonly PostRow[]): void {
    if (this.table.empty || this.handed.size > WARMED_POSTS) return;
    for (const { id, json, type, feeds, changed, author, arrival, visibility, thread, closedTo } of rows) {
      // An imported post has no change of its own, and a large body is left until it is shown.
      if (changed <= this.view.position || arrival === 0 || (json?.length ?? 0) > EAGER_BODY_BYTES) continue;
      // The fields are in the order of a loaded row, so that V8 gives both one hidden class.
      const row = {
        id,
        json: json && toUtf8<Post>(json),
        type,
        feeds,
        changed,
        author,
        arrival,
        visibility,
        thread,
        closedTo,
      };
      this.handed.set(id, row as CachedPost);
    }
  }

  apply(change: Change): void {
    if (change.kind === "imported") this.outlines.detachLoads();
    for (const id of postsChangedBy(change) ?? []) {
      this.outlines.invalidate(id);
      this.whole.invalidate(id);
      if (change.position > (this.handed.get(id)?.changed ?? Infinity)) this.handed.delete(id);
      if (change.kind === "post.created") this.created.push(id);
    }
  }

  applied(): void {
    const unseen = this.created.splice(0).filter((id) => !this.handed.has(id));
    for (const [id, row] of this.handed) {
      if (row.changed > this.view.position) continue;
      this.handed.delete(id);
      this.table.set(id, row);
    }
    this.outlines.warm(unseen.slice(-WARMED_POSTS));
  }
}

export const postsIn = viewCache(
  ({ view, store, counters, budgets }) => new PostCaches(view, store.posts, counters, budgets.posts),
);
