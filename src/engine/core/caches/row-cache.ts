import type { Change } from "../../../model/change.js";
import type { Budgets } from "../../../settings/budgets.js";
import { type CacheParts, type View, type ViewCache, viewCache } from "../log/view.js";
import { inBatches } from "./batches.js";
import { Generations } from "./generations.js";

type Load<Key, Row> = Promise<Map<Key, Row>>;

/** Measured, as are the other sizes of cached rows: test/engine/memory.test.ts holds them to the heap. */
export const ROW_BYTES = 230;

export type RowTable<Key, Row extends object> = Pick<
  Generations<Key, Row>,
  "empty" | "get" | "set" | "delete" | "clear"
>;

export interface RowLoader<Key, Row extends object> {
  table: RowTable<Key, Row>;
  /** A key that is left out is not cached. */
  load(keys: readonly Key[]): Promise<Map<Key, Row>>;
  /** The rows that a change makes wrong. */
  outdatedBy?(change: Change): readonly Key[] | "all" | undefined;
}

/** Rows of the store, bounded in bytes, loaded in batches with one load in flight for each, and invalidated by the log. */
export class RowCache<Key extends bigint | number | string, Row extends object> implements ViewCache {
  private readonly rows: RowTable<Key, Row>;
  private readonly loading = new Map<Key, Load<Key, Row>>();
  private readonly join = inBatches<Key, Map<Key, Row>>((keys, load) => this.load(keys, load));

  constructor(private readonly loader: RowLoader<Key, Row>) {
    this.rows = loader.table;
  }

  get(key: Key): Row | undefined {
    return this.rows.get(key);
  }

  /** In the order of the keys; one that does not exist is undefined. It is a promise only if some are not cached. */
  getAll(keys: readonly Key[]): (Row | undefined)[] | Promise<(Row | undefined)[]> {
    const rows = keys.map((key) => this.rows.get(key));
    return rows.includes(undefined) ? this.complete(keys, rows) : rows;
  }

  apply(change: Change): void {
    const keys = this.loader.outdatedBy?.(change);
    if (keys === "all") this.clear();
    else if (keys) for (const key of keys) this.invalidate(key);
  }

  /** Loads rows ahead of their first reader, if this process has readers at all. */
  warm(keys: readonly Key[]): void {
    if (!this.rows.empty) for (const key of keys) if (!this.loading.has(key)) this.request(key);
  }

  /** A load in flight may have read the old value, so it is detached: neither cached nor joined. */
  invalidate(key: Key): void {
    this.rows.delete(key);
    this.loading.delete(key);
  }

  /** For when rows have come into being whose keys are not known here. */
  detachLoads(): void {
    this.loading.clear();
  }

  clear(): void {
    this.rows.clear();
    this.detachLoads();
  }

  private async complete(keys: readonly Key[], rows: (Row | undefined)[]): Promise<(Row | undefined)[]> {
    const loads = keys.map((key, at) =>
      rows[at] ? undefined : (this.loading.get(key) ?? this.request(key)),
    );
    let awaited: Load<Key, Row> | undefined;
    let loaded: Map<Key, Row> | undefined;
    for (let at = 0; at < keys.length; at++) {
      const load = loads[at];
      if (!load) continue;
      if (load !== awaited) loaded = await load;
      awaited = load;
      rows[at] = loaded?.get(keys[at] as Key);
    }
    return rows;
  }

  private request(key: Key): Load<Key, Row> {
    const load = this.join(key);
    this.loading.set(key, load);
    return load;
  }

  private async load(keys: readonly Key[], load: Load<Key, Row>): Load<Key, Row> {
    let rows: Map<Key, Row> | undefined;
    try {
      rows = await this.loader.load(keys);
      return rows;
    } finally {
      for (const key of keys) {
        if (this.loading.get(key) !== load) continue;
        this.loading.delete(key);
        const row = rows?.get(key);
        if (row) this.rows.set(key, row);
      }
    }
  }
}

/** Gives every view a cache of rows, within the budget of this name. An import empties it, unless `outdatedBy` names its rows. */
export function cachedRows<Key extends bigint | number | string, Row extends object>(
  budget: keyof Budgets,
  bytesOf: (row: Row, key: Key) => number,
  load: (keys: readonly Key[], parts: CacheParts, view: View) => Promise<Iterable<readonly [Key, Row]>>,
  outdatedBy?: RowLoader<Key, Row>["outdatedBy"],
): (view: View) => RowCache<Key, Row> {
  return viewCache(
    (parts) =>
      new RowCache({
        table: new Generations(parts.budgets[budget], bytesOf),
        load: async (keys) => new Map(await load(keys, parts, parts.view)),
        outdatedBy: (change) => outdatedBy?.(change) ?? (change.kind === "imported" ? "all" : undefined),
      }),
  );
}
