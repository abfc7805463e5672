import type { AccountKey, Position } from "../../../model/change.js";
import type { RowCache } from "../caches/row-cache.js";

type Key = bigint | number | string;
type AnyCache = RowCache<Key, object>;

/** What a synchronous stage may look up. A row that is not in memory reads as undefined, and is noted. */
export class Facts {
  /** The latest log position at which any of the rows that were looked at was written. */
  latest = 0;
  /** The accounts whose being public let the viewer see something. */
  readonly takenAsPublic: AccountKey[] = [];
  private fetched: Map<AnyCache, Map<Key, object | undefined>> | undefined;
  private missing: Map<AnyCache, Set<Key>> | undefined;

  /**
   * Runs a stage that has no side effects. If it missed any rows, they are loaded, one batch a cache, and it runs
   * again. So all of a stage's queries are batched, and it need not declare beforehand which rows it will use.
   */
  static gather<Result>(stage: (facts: Facts) => Result): Result | Promise<Result> {
    return new Facts().run(stage);
  }

  get<CacheKey extends Key, Row extends object>(
    cache: RowCache<CacheKey, Row>,
    key: CacheKey,
  ): Row | undefined {
    const anyCache = cache as unknown as AnyCache;
    const fetched = this.fetched?.get(anyCache);
    const known = fetched?.has(key);
    const row = (known ? fetched?.get(key) : cache.get(key)) as (Row & { changed?: Position }) | undefined;
    if (row?.changed !== undefined) this.saw(row.changed);
    if (row || known) return row;
    this.missing ??= new Map();
    this.missing.set(anyCache, (this.missing.get(anyCache) ?? new Set<Key>()).add(key));
    return undefined;
  }

  /** Whether every row asked for so far in this run of the stage was there, so that its verdicts stand. */
  get complete(): boolean {
    return this.missing === undefined;
  }

  /** For a row that the stage was handed, and did not look up. */
  saw(changed: Position): void {
    if (changed > this.latest) this.latest = changed;
  }

  /** As `gather`. Each row is fetched at most once, which bounds the rounds. */
  run<Result>(stage: (facts: Facts) => Result): Result | Promise<Result> {
    const result = stage(this);
    const { missing } = this;
    if (!missing) return result;
    this.missing = undefined;
    return Promise.all(Array.from(missing, ([cache, keys]) => this.fetch(cache, [...keys]))).then(() =>
      this.run(stage),
    );
  }

  private async fetch(cache: AnyCache, keys: Key[]): Promise<void> {
    this.fetched ??= new Map();
    const fetched = this.fetched.get(cache) ?? new Map<Key, object | undefined>();
    this.fetched.set(cache, fetched);
    const rows = await cache.getAll(keys);
    for (const [at, key] of keys.entries()) fetched.set(key, rows[at]);
  }
}
