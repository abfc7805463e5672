import type { AccountKey } from "../../model/change.js";
import type { AccountReader } from "../../ports/store.js";
import { Generations } from "./generations.js";

const BUDGET_BYTES = 64 * 1024 * 1024;
const OVERHEAD_BYTES = 100;

/** Names to keys. That a name is unused is never cached, since any write may use it. */
export class AccountKeys {
  private readonly keys = new Generations<string, AccountKey>(
    BUDGET_BYTES,
    (_, name) => OVERHEAD_BYTES + name.length,
  );

  constructor(
    private readonly store: AccountReader,
    private readonly erased: ReadonlySet<AccountKey>,
  ) {}

  get(name: string): AccountKey | undefined {
    return this.keys.get(name);
  }

  async find(name: string): Promise<AccountKey | undefined> {
    const known = this.keys.get(name);
    if (known !== undefined) return known;
    const [row] = await this.store.byName([name]);
    // It may have been erased while it was being loaded.
    if (!row || row.erased || this.erased.has(row.key)) return undefined;
    // The row's own string, since the caller's may be a slice that keeps a whole request alive.
    this.keys.set(row.name, row.key);
    return row.key;
  }

  /** The log names no names, so they have to be searched for. */
  forgetErased(): void {
    this.keys.deleteWhere((key) => this.erased.has(key));
  }
}
