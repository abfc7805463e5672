import { setImmediate } from "node:timers/promises";
import type { AccountKey, Change } from "../../../model/change.js";
import { countBelow, type SortedIds } from "../../../model/id-window.js";
import { firstIdAt, type PostId, timeOf } from "../../../model/post-id.js";
import { rankOf } from "../../../model/relations.js";
import type { PostReader } from "../../../ports/store.js";
import { viewCache } from "../log/view.js";

/** Four bytes each. Accounts past these are simply always asked for. */
const MOST_ACCOUNTS = 2 ** 24;
const ACCOUNTS_PER_QUERY = 1_000;
/** A command that reads one timeline and ends should not start on the whole table. */
const USES_BEFORE_LOADING = 3;
const UNKNOWN = 2 ** 32 - 1;

const secondOf = (id: PostId): number => Math.min(UNKNOWN, Math.floor(timeOf(id) / 1_000) + 1);

/**
 * When each account last posted, or later: kept current from the log, and loaded in the background once the process
 * has readers. The store is then asked only about the few of a reader's sources that can reach the page.
 */
class SourceHeads {
  /** In seconds, plus one; 0 if it has no posts. */
  private heads = new Uint32Array(1_024);
  private knownUpTo: AccountKey = 0;
  private uses = 0;

  constructor(private readonly store: PostReader) {}

  apply(change: Change): void {
    if (change.kind === "post.created")
      for (const { key } of change.sources) this.raise(key, BigInt(change.id));
    if (change.kind === "imported")
      for (const [source, head] of change.pulled) this.raise(source, BigInt(head));
  }

  private raise(source: AccountKey, id: PostId): void {
    if (source >= MOST_ACCOUNTS) return;
    if (source >= this.heads.length) {
      const grown = new Uint32Array(2 ** Math.ceil(Math.log2(source + 1)));
      grown.set(this.heads);
      this.heads = grown;
    }
    this.heads[source] = Math.max(this.heads[source] as number, secondOf(id));
  }

  /** As `PostReader.newest`, and complete as of the view's position at the time of the call. */
  async newest(sources: Uint32Array, below: PostId, count: number): Promise<SortedIds> {
    if (sources.length <= count) return this.store.newest(sources, below, count);
    if (++this.uses === USES_BEFORE_LOADING) void this.load();
    const { reaching, floor } = this.narrow(sources, below, count);
    const found = await this.store.newest(reaching, below, count);
    if (found.floor >= floor) return found;
    const ids = found.ids.subarray(countBelow(found, floor), found.size);
    return { ids, size: ids.length, floor };
  }

  /**
   * Any source whose head is not below the bound may reach the page. Of the rest, the `count` with the newest heads
   * fill it, unless their posts were deleted. The others have nothing from the floor up.
   */
  private narrow(
    sources: Uint32Array,
    below: PostId,
    count: number,
  ): { reaching: Uint32Array; floor: PostId } {
    const bound = secondOf(below);
    const newest = new Uint32Array(count);
    for (let at = 0; at < sources.length; at++) {
      const head = this.headOf(sources[at] as AccountKey);
      if (head >= bound || head <= (newest[0] as number)) continue;
      const rank = rankOf(newest, head);
      newest.copyWithin(0, 1, rank)[rank - 1] = head;
    }
    const oldest = Math.max(1, newest[0] as number);
    const reaching: AccountKey[] = [];
    for (const source of sources) if (this.headOf(source) >= oldest) reaching.push(source);
    return { reaching: new Uint32Array(reaching), floor: firstIdAt((oldest - 1) * 1_000) };
  }

  private headOf(source: AccountKey): number {
    return source > this.knownUpTo ? UNKNOWN : (this.heads[source] ?? 0);
  }

  private async load(): Promise<void> {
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
      // Pages are right without it, and later ones try again.
      this.uses = 0;
    }
  }
}

export const headsIn = viewCache(({ store }) => new SourceHeads(store.posts));
