import type { AccountKey } from "../../../model/change.js";
import type { AccountReader } from "../../../ports/store.js";
import { viewCache } from "../log/view.js";
import { inBatches } from "./batches.js";
import { Generations } from "./generations.js";

const OVERHEAD_BYTES = 80;

/** Names to keys. That a name is unused is never cached, since any write may use it. */
export class AccountKeys {
  private readonly keys: Generations<string, AccountKey>;
  /** Unlike a `RowCache`, it joins no query that has been sent, which may miss a new account. */
  private readonly lookUp = inBatches(async (names: readonly string[]) => {
    const rows = await this.store.byName([...new Set(names)]);
    return new Map(rows.map((row) => [row.name, row]));
  });

  constructor(
    private readonly store: AccountReader,
    private readonly erased: ReadonlySet<AccountKey>,
    budgetBytes: number,
  ) {
    this.keys = new Generations(budgetBytes, (_, name) => OVERHEAD_BYTES + 2 * name.length);
  }

  /** The log names no names, so that of an erased account is dropped when it is next asked for. */
  get(name: string): AccountKey | undefined {
    const key = this.keys.get(name);
    if (key === undefined || this.erased.size === 0 || !this.erased.has(key)) return key;
    this.keys.delete(name);
    return undefined;
  }

  async find(name: string): Promise<AccountKey | undefined> {
    const known = this.get(name);
    if (known !== undefined) return known;
    const row = (await this.lookUp(name)).get(name);
    // It may have been erased while it was being loaded.
    if (!row || row.erased || this.erased.has(row.key)) return undefined;
    this.keys.set(row.name, row.key);
    return row.key;
  }
}

export const accountKeysIn = viewCache(
  ({ store, view, budgets }) => new AccountKeys(store.accounts, view.erased, budgets.names),
);
