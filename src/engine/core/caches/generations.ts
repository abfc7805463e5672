/** A `Map` throws when it has to grow past twice this, which a budget of many gigabytes would allow. */
const MOST_ENTRIES = 2 ** 23;

/**
 * A cache bounded in bytes that keeps what was used lately. It holds two generations, and drops the older whole when
 * the newer has used half the budget. So a hit is one look-up and no write, where an LRU list would reorder itself
 * twenty times for each page.
 */
export class Generations<Key, Value extends NonNullable<unknown>> {
  private young = new Map<Key, Value>();
  private old = new Map<Key, Value>();
  private youngBytes = 0;

  constructor(
    private readonly budgetBytes: number,
    private readonly bytesOf: (value: Value, key: Key) => number,
  ) {}

  get empty(): boolean {
    return this.young.size === 0 && this.old.size === 0;
  }

  get(key: Key): Value | undefined {
    return this.young.get(key) ?? this.promote(key);
  }

  /** Does not count as a use. */
  peek(key: Key): Value | undefined {
    return this.young.get(key) ?? this.old.get(key);
  }

  set(key: Key, value: Value): void {
    this.delete(key);
    const bytes = this.bytesOf(value, key);
    if (bytes > this.budgetBytes / 2) return;
    if (this.youngBytes + bytes > this.budgetBytes / 2 || this.young.size === MOST_ENTRIES) {
      this.old = this.young;
      this.young = new Map();
      this.youngBytes = 0;
    }
    // A copy, since the caller's string may be a slice that keeps a whole request alive.
    this.young.set(typeof key === "string" ? structuredClone(key) : key, value);
    this.youngBytes += bytes;
  }

  delete(key: Key): void {
    const value = this.young.get(key);
    if (value === undefined) this.old.delete(key);
    else {
      this.young.delete(key);
      this.youngBytes -= this.bytesOf(value, key);
    }
  }

  clear(): void {
    this.young.clear();
    this.old.clear();
    this.youngBytes = 0;
  }

  private promote(key: Key): Value | undefined {
    const value = this.old.get(key);
    if (value !== undefined) this.set(key, value);
    return value;
  }
}
