import { LRUCache } from "lru-cache";
import type { PostId } from "../../model/post-id.js";
import type { PostReader, PostRow } from "../../ports/store.js";
import type { Counters } from "../counters.js";

type Load = Promise<Map<PostId, PostRow>>;

const OVERHEAD_BYTES = 200;

/** Serialized posts and tombstones, bounded in bytes, with one load in flight for each post. */
export class PostCache {
  private readonly rows: LRUCache<PostId, PostRow>;
  private readonly loading = new Map<PostId, Load>();

  constructor(
    private readonly store: PostReader,
    private readonly counters: Counters,
    budgetBytes: number,
  ) {
    this.rows = new LRUCache({
      maxSize: budgetBytes,
      // A string takes two bytes a character as soon as one of them needs it.
      sizeCalculation: ({ json }) =>
        OVERHEAD_BYTES + (json ? json.length * (/[^\0-\xff]/.test(json) ? 2 : 1) : 0),
    });
  }

  /** In the order asked; undefined where there is no such post. Not a promise when all are cached. */
  get(ids: readonly PostId[]): (PostRow | undefined)[] | Promise<(PostRow | undefined)[]> {
    const rows = ids.map((id) => this.rows.get(id));
    if (rows.includes(undefined)) return this.complete(ids, rows);
    this.counters.postCacheHits += ids.length;
    return rows;
  }

  /** Loads new posts ahead of their first reader, if this process has readers at all. */
  warm(ids: readonly PostId[]): void {
    // A failure is left for the reader that needs the post to meet.
    if (this.rows.size > 0) this.load(ids).catch(() => {});
  }

  /** A load in flight may have read the old value, so it is detached: neither cached nor joined. */
  invalidate(id: PostId): void {
    this.rows.delete(id);
    this.loading.delete(id);
  }

  private async complete(
    ids: readonly PostId[],
    rows: (PostRow | undefined)[],
  ): Promise<(PostRow | undefined)[]> {
    const missing = ids.filter((_, at) => !rows[at]);
    this.counters.postCacheHits += ids.length - missing.length;
    this.counters.postCacheMisses += missing.length;
    const unrequested = missing.filter((id) => !this.loading.has(id));
    if (unrequested.length > 0) this.load(unrequested);
    const loads = ids.map((id, at) => (rows[at] ? undefined : this.loading.get(id)));
    const distinct = [...new Set(loads)];
    const results = await Promise.all(distinct);
    return ids.map((id, at) => rows[at] ?? results[distinct.indexOf(loads[at])]?.get(id));
  }

  private load(ids: readonly PostId[]): Load {
    const load: Load = this.store
      .byId(ids)
      .then((rows) => {
        for (const row of rows) if (this.loading.get(row.id) === load) this.rows.set(row.id, row);
        return new Map(rows.map((row) => [row.id, row]));
      })
      .finally(() => {
        for (const id of ids) if (this.loading.get(id) === load) this.loading.delete(id);
      });
    for (const id of ids) this.loading.set(id, load);
    return load;
  }

  /** For when posts have come into being whose ids are not known here. */
  detachLoads(): void {
    this.loading.clear();
  }
}
