import type { RowChange } from "../../../ports/write-transaction.js";

/** Remembers what rows were before the present write, so that it can be taken back if it fails. */
export class Journal {
  private slots: RowChange<unknown>[] = [];
  private previous: unknown[] = [];

  set<Row>(slot: RowChange<Row>, row: Row | undefined): void {
    this.slots.push(slot);
    this.previous.push(slot.after);
    slot.after = row;
  }

  keep(): void {
    this.slots = [];
    this.previous = [];
  }

  undo(): void {
    for (const slot of this.slots.reverse()) slot.after = this.previous.pop();
    this.keep();
  }
}

/** Rows in a draft: as they were loaded, and as they are now. Rows are replaced, never changed. */
export class DraftRows<Key, Row> {
  private readonly rows = new Map<Key, RowChange<Row>>();

  constructor(
    private readonly journal: Journal,
    private readonly keyOf: (row: Row) => Key,
    loaded: readonly Row[],
  ) {
    for (const row of loaded) this.load(row);
  }

  load(row: Row): void {
    this.rows.set(this.keyOf(row), { before: row, after: row });
  }

  get empty(): boolean {
    return this.rows.size === 0;
  }

  get(key: Key): Row | undefined {
    return this.rows.get(key)?.after;
  }

  put(row: Row): void {
    this.journal.set(this.slotOf(row), row);
  }

  remove(row: Row): void {
    this.journal.set(this.slotOf(row), undefined);
  }

  all(): Row[] {
    const rows: Row[] = [];
    for (const { after } of this.rows.values()) if (after !== undefined) rows.push(after);
    return rows;
  }

  changed(): RowChange<Row>[] {
    return [...this.rows.values()].filter(({ before, after }) => before !== after);
  }

  private slotOf(row: Row): RowChange<Row> {
    const key = this.keyOf(row);
    let slot = this.rows.get(key);
    if (!slot) {
      slot = { before: undefined, after: undefined };
      this.rows.set(key, slot);
    }
    return slot;
  }
}

/** Rows whose key has two parts. Joining the parts into a string would cost more than all else that an import does. */
export class GroupedRows<Group, Key, Row> {
  private readonly groups = new Map<Group, DraftRows<Key, Row>>();

  constructor(
    private readonly journal: Journal,
    private readonly groupOf: (row: Row) => Group,
    private readonly keyOf: (row: Row) => Key,
    loaded: readonly Row[],
  ) {
    for (const row of loaded) this.rowsBeside(row).load(row);
  }

  get(group: Group, key: Key): Row | undefined {
    return this.groups.get(group)?.get(key);
  }

  inGroup(group: Group): Row[] {
    return this.groups.get(group)?.all() ?? [];
  }

  put(row: Row): void {
    this.rowsBeside(row).put(row);
  }

  remove(row: Row): void {
    this.rowsBeside(row).remove(row);
  }

  changed(): RowChange<Row>[] {
    const changes: RowChange<Row>[] = [];
    for (const rows of this.groups.values()) for (const change of rows.changed()) changes.push(change);
    return changes;
  }

  private rowsBeside(row: Row): DraftRows<Key, Row> {
    const group = this.groupOf(row);
    let rows = this.groups.get(group);
    if (!rows) {
      rows = new DraftRows(this.journal, this.keyOf, []);
      this.groups.set(group, rows);
    }
    return rows;
  }
}
