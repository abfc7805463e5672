import { Generations } from "./generations.js";

type Load<Key, Row> = Promise<Map<Key, Row>>;

export interface RowSource<Key, Row> {
  budgetBytes: number;
  bytesOf(row: Row): number;
  /** A key that is left out is not cached. */
  load(keys: readonly Key[]): Promise<Map<Key, Row>>;
}

/** Rows of the store, bounded in bytes, loaded in batches with one load in flight for each, and invalidated by the log. */
export class RowCache<Key extends bigint | number | string, Row extends object> {
  private readonly rows: Generations<Key, Row>;
  private readonly loading = new Map<Key, Load<Key, Row>>();

  constructor(private readonly source: RowSource<Key, Row>) {
    this.rows = new Generations(source.budgetBytes, source.bytesOf);
  }

  get(key: Key): Row | undefined {
    return this.rows.get(key);
  }

  /** Loads these, which are not cached. */
  async fetch(keys: readonly Key[]): Promise<(key: Key) => Row | undefined> {
    const unrequested = keys.filter((key) => !this.loading.has(key));
    if (unrequested.length > 0) this.load(unrequested);
    const loads = new Map(keys.map((key) => [key, this.loading.get(key) as Load<Key, Row>]));
    const distinct = [...new Set(loads.values())];
    const results = new Map((await Promise.all(distinct)).map((rows, at) => [distinct[at], rows]));
    return (key) => results.get(loads.get(key))?.get(key);
  }

  /** Loads rows ahead of their first reader, if this process has readers at all. */
  warm(keys: readonly Key[]): void {
    // A failure is left for the reader that needs the row to meet.
    if (!this.rows.empty) this.load(keys).catch(() => {});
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

  private load(keys: readonly Key[]): Load<Key, Row> {
    const load: Load<Key, Row> = this.source
      .load(keys)
      .then((rows) => {
        for (const [key, row] of rows) if (this.loading.get(key) === load) this.rows.set(key, row);
        return rows;
      })
      .finally(() => {
        for (const key of keys) if (this.loading.get(key) === load) this.loading.delete(key);
      });
    for (const key of keys) this.loading.set(key, load);
    return load;
  }
}
