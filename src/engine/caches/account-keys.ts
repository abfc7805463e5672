import { LRUCache } from "lru-cache";
import type { AccountKey } from "../../model/change.js";
import type { AccountReader } from "../../ports/store.js";

const BUDGET_BYTES = 32 * 1024 * 1024;
const OVERHEAD_BYTES = 100;

/** Names to keys. That a name is unused is never cached, since any write may use it. */
export class AccountKeys {
  private readonly keys = new LRUCache<string, AccountKey>({
    maxSize: BUDGET_BYTES,
    sizeCalculation: (_, name) => OVERHEAD_BYTES + name.length,
  });

  constructor(private readonly store: AccountReader) {}

  get(name: string): AccountKey | undefined {
    return this.keys.get(name);
  }

  async load(name: string): Promise<AccountKey | undefined> {
    const [row] = await this.store.byName([name]);
    // The row's own string, since the caller's may be a slice that keeps a whole request alive.
    if (row) this.keys.set(row.name, row.key);
    return row?.key;
  }
}
