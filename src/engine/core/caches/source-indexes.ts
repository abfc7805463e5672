import type { AccountKey, Change } from "../../../model/change.js";
import { IdWindow, type SortedIds } from "../../../model/id-window.js";
import { TOP } from "../../../model/post-id.js";
import type { PostReader } from "../../../ports/store.js";
import { viewCache } from "../log/view.js";
import { Generations } from "./generations.js";

interface Index {
  ids: IdWindow;
  /** Undefined once it has finished. */
  loading: Promise<void> | undefined;
}

const OVERHEAD_BYTES = 400;
const DEEPEST = 128;

/**
 * Each source's recent posts, whatever their route: loaded on demand, then kept current from the log.
 * As with an inbox, the entry is made before the store is asked, so posts that arrive in between land.
 */
class SourceIndexes {
  private readonly depth: number;
  private readonly indexes: Generations<AccountKey, Index>;

  constructor(
    private readonly store: PostReader,
    inboxSize: number,
    budgetBytes: number,
  ) {
    this.depth = Math.min(inboxSize, DEEPEST);
    const bytes = OVERHEAD_BYTES + this.depth * BigInt64Array.BYTES_PER_ELEMENT;
    this.indexes = new Generations(budgetBytes, () => bytes);
  }

  get(source: AccountKey): SortedIds | undefined {
    const index = this.indexes.get(source);
    return index?.loading ? undefined : index?.ids;
  }

  load(source: AccountKey): Promise<void> | undefined {
    const known = this.indexes.get(source);
    if (known) return known.loading;
    const index: Index = { ids: new IdWindow(this.depth), loading: undefined };
    this.indexes.set(source, index);
    index.loading = this.store.newest(Uint32Array.of(source), TOP, this.depth).then(
      (stored) => {
        index.ids.fill(stored);
        index.loading = undefined;
      },
      (error: unknown) => {
        if (this.indexes.peek(source) === index) this.indexes.delete(source);
        throw error;
      },
    );
    return index.loading;
  }

  apply(change: Change): void {
    if (change.kind === "post.created")
      for (const { key } of change.sources) this.indexes.peek(key)?.ids.add(BigInt(change.id));
    if (change.kind === "imported") for (const [source] of change.pulled) this.invalidate(source);
    if (change.kind === "account.erased") this.invalidate(change.account);
  }

  invalidate(source: AccountKey): void {
    this.indexes.delete(source);
  }
}

export const indexesIn = viewCache(
  ({ store, settings, budgets }) => new SourceIndexes(store.posts, settings.inboxSize, budgets.sourceIndexes),
);
