import type { RowChange } from "../../ports/write-transaction.js";

/** Remembers what maps held, so that a failed write can be taken back. */
export class Journal {
  private entries: [map: Map<unknown, unknown>, key: unknown, previous: unknown][] = [];

  set<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): void {
    this.entries.push([map, key, map.get(key)]);
    map.set(key, value);
  }

  keep(): void {
    this.entries = [];
  }

  undo(): void {
    for (const [map, key, previous] of this.entries.reverse()) {
      if (previous === undefined) map.delete(key);
      else map.set(key, previous);
    }
    this.keep();
  }
}

/** One table's rows in a draft: as they were loaded, and as they are now. Rows are replaced, never changed. */
export class DraftRows<Key, Row> {
  private readonly rows = new Map<Key, RowChange<Row>>();

  constructor(
    private readonly journal: Journal,
    private readonly keyOf: (row: Row) => Key,
    loaded: readonly Row[],
  ) {
    for (const row of loaded) this.rows.set(keyOf(row), { before: row, after: row });
  }

  get(key: Key): Row | undefined {
    return this.rows.get(key)?.after;
  }

  put(row: Row): void {
    this.replace(this.keyOf(row), row);
  }

  remove(row: Row): void {
    this.replace(this.keyOf(row), undefined);
  }

  changed(): RowChange<Row>[] {
    return [...this.rows.values()].filter(({ before, after }) => before !== after);
  }

  private replace(key: Key, after: Row | undefined): void {
    this.journal.set(this.rows, key, { before: this.rows.get(key)?.before, after });
  }
}
