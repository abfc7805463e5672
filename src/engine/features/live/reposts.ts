import { LRUCache } from "lru-cache";
import type { AccountKey, Position } from "../../../model/change.js";
import { stepOf } from "../../../model/cursor.js";
import type { PostId } from "../../../model/post-id.js";
import { carriersOf, type RepostEntry } from "../../../ports/rows.js";
import type { PostReader } from "../../../ports/store.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import { type PostChange, subjectsOf } from "./changes.js";

export const REPOSTS_PER_PAGE = 2_000;
const PARENTS_PER_QUERY = 500;
const PAGE_BYTES = 1_200;

const NONE: readonly PostId[] = [];

const ascending = (ids: PostId[]): PostId[] => ids.sort((one, other) => (one < other ? -1 : 1));

/** Some reposts, packed, in the store's order. There is an entry for each repost and each account that carries it. */
export class RepostPage {
  readonly carriers: Uint32Array;
  readonly ids: BigInt64Array;
  /** Those that have reposts of their own. */
  readonly reposted: BigInt64Array;
  /** The row after which the next page begins, if this one is full. */
  readonly last: RepostEntry | undefined;
  private readonly orders: Float64Array;
  /** Just one, if all have the same. */
  private readonly parents: BigInt64Array;

  constructor(
    rows: readonly RepostEntry[],
    /** It holds every change up to here. */
    readonly readAt: Position,
  ) {
    const [entries, carriers]: [RepostEntry[], AccountKey[]] = [[], []];
    for (const row of rows) {
      for (const carrier of carriersOf(row)) {
        entries.push(row);
        carriers.push(carrier);
      }
    }
    const several = rows[0]?.parent !== rows.at(-1)?.parent;
    this.carriers = new Uint32Array(carriers);
    this.ids = new BigInt64Array(entries.map(({ id }) => id));
    this.orders = new Float64Array(entries.map(({ order }) => order));
    this.parents = new BigInt64Array((several ? entries : entries.slice(0, 1)).map(({ parent }) => parent));
    this.reposted = new BigInt64Array(rows.filter(({ reposted }) => reposted).map(({ id }) => id));
    this.last = rows[REPOSTS_PER_PAGE - 1];
  }

  get bytes(): number {
    const arrays = [this.carriers, this.ids, this.orders, this.parents, this.reposted];
    return arrays.reduce((sum, { byteLength }) => sum + byteLength, PAGE_BYTES);
  }

  /** Whether the entry's repost had been made by a position. */
  isBefore(at: number, position: Position): boolean {
    return (this.orders[at] as number) < position;
  }

  stepAt(at: number, level: number): string {
    return stepOf(level, (this.parents[at] ?? this.parents[0]) as PostId, this.orders[at] as number);
  }
}

/**
 * Finds the reposts that an edit shows in, or that go with a delete, a page at a time and without their content.
 * Their order never changes, so a stream can resume among them. Pages are kept for other streams and later edits.
 */
export class Reposts {
  /** Those of a change's posts that have reposts. */
  private readonly reposted = new WeakMap<PostChange, readonly PostId[]>();
  private readonly pages: LRUCache<string, RepostPage>;

  constructor(
    private readonly posts: PostReader,
    private readonly log: LogFollower,
    budgetBytes: number,
  ) {
    this.pages = new LRUCache({
      maxSize: budgetBytes,
      sizeCalculation: ({ bytes }, key) => bytes + key.length,
    });
  }

  /** Few posts have been reposted, so one question answers for many changes. It comes before the other methods. */
  async survey(changes: readonly PostChange[]): Promise<void> {
    const unknown = changes.filter((change) => change.kind !== "post.created" && !this.reposted.has(change));
    const idsOf = (change: PostChange): PostId[] => subjectsOf(change).map(([id]) => BigInt(id));
    const ids = [...new Set(unknown.flatMap(idsOf))];
    if (ids.length === 0) return;
    const found = new Set(await this.posts.reposted(ids));
    for (const change of unknown) {
      const reposted = idsOf(change).filter((id) => found.has(id));
      this.reposted.set(change, reposted.length > 0 ? ascending(reposted) : NONE);
    }
  }

  any(change: PostChange): boolean {
    return (this.reposted.get(change) ?? NONE) !== NONE;
  }

  /** An edit affects only direct reposts. A delete also removes reposts of those, so it goes on level by level. */
  async *of(change: PostChange): AsyncGenerator<[page: RepostPage, level: number]> {
    let parents = this.reposted.get(change) ?? NONE;
    for (let level = 0; parents.length > 0; level++) {
      const next: PostId[] = [];
      for (let at = 0, after = 0; at < parents.length; ) {
        // A parent that filled the last page is finished first, by itself.
        const asked = parents.slice(at, at + (after > 0 ? 1 : PARENTS_PER_QUERY));
        const page = await this.page(change, asked, after);
        yield [page, level];
        if (change.kind !== "post.edited") next.push(...page.reposted);
        at += page.last ? asked.indexOf(page.last.parent) : asked.length;
        after = page.last?.order ?? 0;
      }
      parents = ascending(next);
    }
  }

  private async page(change: PostChange, parents: readonly PostId[], after: number): Promise<RepostPage> {
    const key = `${parents.join()} ${after}`;
    const known = this.pages.get(key);
    // New reposts sort last, so a full page stays valid but for its `reposted` list, which edits do not use.
    if (known && (known.readAt >= change.position || (known.last && change.kind === "post.edited")))
      return known;
    const { position } = this.log.view;
    const page = new RepostPage(await this.posts.reposts(parents, after, REPOSTS_PER_PAGE), position);
    this.pages.set(key, page);
    return page;
  }
}
