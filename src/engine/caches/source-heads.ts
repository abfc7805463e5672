import { setImmediate } from "node:timers/promises";
import type { AccountKey } from "../../model/change.js";
import { BOTTOM, firstIdAt, type PostId, timeOf } from "../../model/post-id.js";
import type { PostReader } from "../../ports/store.js";

/** Four bytes each. Accounts past these are simply always asked for. */
const MOST_ACCOUNTS = 2 ** 24;
const ACCOUNTS_PER_QUERY = 1_000;
/** A command that reads one timeline and ends should not start on the whole table. */
const USES_BEFORE_LOADING = 3;
const UNKNOWN = 2 ** 32 - 1;

/**
 * When each account last posted, or later: kept current from the log, and loaded in the background once there are
 * readers who follow very many. Their rebuilds then ask the store only about the few that can reach the page.
 */
export class SourceHeads {
  /** In seconds, plus one; 0 if it has no posts. */
  private heads = new Uint32Array(1_024);
  private knownUpTo: AccountKey = 0;
  private uses = 0;
  private loading = false;

  constructor(private readonly store: PostReader) {}

  raise(source: AccountKey, id: PostId): void {
    if (source >= MOST_ACCOUNTS) return;
    if (source >= this.heads.length) {
      const grown = new Uint32Array(2 ** Math.ceil(Math.log2(source + 1)));
      grown.set(this.heads);
      this.heads = grown;
    }
    this.heads[source] = Math.max(this.heads[source] as number, Math.floor(timeOf(id) / 1_000) + 1);
  }

  /** Those that hold the `count` newest posts. The others have none from the floor up, as of the view's position. */
  narrow(sources: Uint32Array, count: number): { sources: Uint32Array; floor: PostId } {
    if (++this.uses >= USES_BEFORE_LOADING) void this.load();
    const heads = sources.map((source) => (source > this.knownUpTo ? UNKNOWN : (this.heads[source] ?? 0)));
    const known = heads.filter((head) => head !== UNKNOWN).sort();
    const oldest = Math.max(1, known[known.length - count] ?? 1);
    return {
      sources: sources.filter((_, at) => (heads[at] as number) >= oldest),
      floor: known.findLast((head) => head < oldest) ? firstIdAt((oldest - 1) * 1_000) : BOTTOM,
    };
  }

  private async load(): Promise<void> {
    if (this.loading) return;
    this.loading = true;
    try {
      while (this.knownUpTo < MOST_ACCOUNTS - 1) {
        const rows = await this.store.heads(this.knownUpTo, ACCOUNTS_PER_QUERY);
        for (const [source, id] of rows) if (id !== null) this.raise(source, id);
        // Accounts that are made from now on are known from the log alone.
        const last = rows.length < ACCOUNTS_PER_QUERY ? Infinity : (rows.at(-1)?.[0] as AccountKey);
        this.knownUpTo = Math.min(MOST_ACCOUNTS - 1, last);
        await setImmediate();
      }
    } catch {
      // Rebuilds are right without it, and the next one tries again.
      this.loading = false;
    }
  }
}
