import { LRUCache } from "lru-cache";
import { type AccountKey, bytesOf } from "../../model/change.js";
import { LIMITS } from "../../model/limits.js";
import type { PostId } from "../../model/post-id.js";
import { carriersOf } from "../../ports/rows.js";
import type { PostReader } from "../../ports/store.js";
import type { PostChange } from "./history.js";

/** Of one post. Streams are not told of those beyond. */
const FOLLOWED_REPOSTS = 100_000;
/** Of one repost, and of the list that holds them. */
const ENTRY_BYTES = 130;
const ROWS_PER_QUERY = 2_000;

export interface Repost {
  id: PostId;
  carriers: AccountKey[];
}

const NONE: Repost[] = [];

/** Finds the reposts that an edit shows in, or that go with a delete: once, however many streams replay it. */
export class Reposts {
  private readonly known: LRUCache<PostChange, Repost[]>;

  constructor(
    private readonly posts: PostReader,
    budgetBytes: number,
  ) {
    this.known = new LRUCache({
      maxSize: budgetBytes,
      sizeCalculation: (reposts, change) => bytesOf(change) + ENTRY_BYTES * (1 + reposts.length),
      fetchMethod: (change) => this.find(change),
      // A search that is evicted on its way still answers those who wait for it.
      ignoreFetchAbort: true,
    });
  }

  async of(changes: readonly PostChange[]): Promise<Map<PostChange, Repost[]>> {
    const found = new Map<PostChange, Repost[]>();
    // Of several edits to a post only the last is told, so only that one needs its reposts.
    const last = new Map(changes.map((change) => [change.id, change]));
    const rewrites = [...last.values()].filter(({ kind }) => kind !== "post.created");
    const unknown = rewrites.filter((change) => !this.known.has(change));
    const ids = unknown.map(({ id }) => BigInt(id));
    // Few posts have been reposted, so one question usually answers for them all.
    if (ids.length > 0 && (await this.posts.reposts(ids, 1)).length === 0) {
      for (const change of unknown) this.known.set(change, NONE);
    }
    for (const change of rewrites) found.set(change, await this.known.forceFetch(change));
    return found;
  }

  private async find({ kind, id, position }: PostChange): Promise<Repost[]> {
    // A repost shows only its own original, but goes with any in the chain.
    const depth = kind === "post.edited" ? 1 : LIMITS.quoteDepth + 1;
    const found: Repost[] = [];
    let ids = [BigInt(id)];
    for (let level = 0, room = FOLLOWED_REPOSTS; level < depth && room > 0 && ids.length > 0; level++) {
      ids = await this.posts.reposts(ids, room);
      room -= ids.length;
      for (let start = 0; start < ids.length; start += ROWS_PER_QUERY) {
        for (const row of await this.posts.byId(ids.slice(start, start + ROWS_PER_QUERY)))
          if (row.arrival < position) found.push({ id: row.id, carriers: carriersOf(row) });
      }
    }
    return found;
  }
}
