import type { AccountKey } from "../../../model/change.js";
import type { AccountRow } from "../../../ports/rows.js";
import type { AccountReader } from "../../../ports/store.js";
import { viewCache } from "../log/view.js";
import { Generations } from "./generations.js";

const OVERHEAD_BYTES = 80;
const NAMES_PER_QUERY = 256;

interface Batch {
  names: Set<string>;
  rows: Promise<Map<string, AccountRow>>;
}

/** Names to keys. That a name is unused is never cached, since any write may use it. */
export class AccountKeys {
  private readonly keys: Generations<string, AccountKey>;
  private gathering: Batch | undefined;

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

  /** Names that are asked for together share a query. None joins one that has been sent, which may miss a new account. */
  private lookUp(name: string): Batch["rows"] {
    if (!this.gathering || this.gathering.names.size === NAMES_PER_QUERY) {
      const names = new Set<string>();
      const rows = new Promise((begin) => process.nextTick(begin)).then(async () => {
        if (this.gathering?.names === names) this.gathering = undefined;
        return new Map((await this.store.byName([...names])).map((row) => [row.name, row]));
      });
      this.gathering = { names, rows };
    }
    this.gathering.names.add(name);
    return this.gathering.rows;
  }
}

export const accountKeysIn = viewCache(
  ({ store, view, budgets }) => new AccountKeys(store.accounts, view.erased, budgets.names),
);
