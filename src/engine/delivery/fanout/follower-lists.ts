import { LRUCache } from "lru-cache";
import type { AccountKey, Change, Source } from "../../../model/change.js";
import { LINK } from "../../../model/relations.js";
import type { Counts } from "../../../model/status.js";
import type { AccountReader } from "../../../ports/store.js";
import { viewCache } from "../../core/log/view.js";

interface List {
  /** Undefined until the first walk has finished. */
  batches: Uint32Array[] | undefined;
  /** Who has followed (true) or unfollowed since the load began. */
  changed: Map<AccountKey, boolean>;
}

export const FOLLOWER_BATCH = 1_000;

/** No longer than this, a list is loaded whole, and together with others. */
const SHORT_LIST = 2_000;

const LIST_BYTES = 450;
const BATCH_BYTES = 200;
const CHANGE_BYTES = 40;
const CHANGES_KEPT = 256;

/** Followers, kept current from the log, so that a busy author's are not read from the store for every post. */
export class FollowerLists {
  private readonly lists: LRUCache<AccountKey, List>;

  constructor(
    private readonly store: AccountReader,
    private readonly counters: Counts,
    private readonly budgetBytes: number,
  ) {
    this.lists = new LRUCache({ maxSize: budgetBytes });
  }

  /** At least all who followed at the position that the log has been applied to, and still do. */
  walk(source: AccountKey): Iterable<Uint32Array> | AsyncIterable<Uint32Array> {
    const list = this.lists.get(source);
    if (!list?.batches) return this.load(source);
    const { batches, changed } = list;
    if (changed.size > 0) {
      // Folding the changes in once keeps later walks free of them.
      const joined = [...changed.keys()].filter((follower) => changed.get(follower));
      const kept = batches.map((batch) => batch.filter((follower) => !changed.has(follower)));
      const last = Uint32Array.from([...(kept.pop() ?? []), ...joined]);
      list.batches = [...kept, last.subarray(0, FOLLOWER_BATCH), last.subarray(FOLLOWER_BATCH)].filter(
        (batch) => batch.length > 0,
      );
      changed.clear();
      this.keep(source, list);
    }
    return list.batches;
  }

  /** Loads the lists that are short and not yet cached, in one query. */
  async prefetch(sources: readonly Source[]): Promise<void> {
    const wanted = sources.filter(
      ({ key, followers }) => followers > 0 && followers <= SHORT_LIST && !this.lists.has(key),
    );
    if (wanted.length === 0) return;
    const opened = wanted.map(({ key }) => [key, this.open(key)] as const);
    const loaded = new Map(
      await this.store.followersOf(wanted.map(({ key }) => key)).catch((error: unknown) => {
        for (const { key } of wanted) this.lists.delete(key);
        throw error;
      }),
    );
    for (const [source, list] of opened) this.fill(source, list, [loaded.get(source) ?? new Uint32Array(0)]);
  }

  apply(change: Change): void {
    if (change.kind === "imported" && change.readers.length > 0) this.lists.clear();
    if (change.kind === "follow.created" || change.kind === "follow.deleted")
      this.change(change.source, change.reader, change.kind === "follow.created");
  }

  change(source: AccountKey, follower: AccountKey, follows: boolean): void {
    const list = this.lists.peek(source);
    if (!list) return;
    if (list.changed.set(follower, follows).size > CHANGES_KEPT) this.lists.delete(source);
    else if (list.batches) this.keep(source, list);
  }

  private async *load(source: AccountKey): AsyncIterable<Uint32Array> {
    const list = this.open(source);
    const batches: Uint32Array[] = [];
    for (let after = 0, count = FOLLOWER_BATCH; count === FOLLOWER_BATCH; ) {
      const range = {
        after,
        upTo: Number.MAX_SAFE_INTEGER,
        order: "earliest",
        limit: FOLLOWER_BATCH,
      } as const;
      const rows = await this.store.links(source, { kind: LINK.follow, direction: "in" }, range);
      const batch = Uint32Array.from(rows, ([follower]) => follower);
      // A list too long to cache is only streamed.
      if (batches.length * FOLLOWER_BATCH * batch.BYTES_PER_ELEMENT <= this.budgetBytes) batches.push(batch);
      else this.lists.delete(source);
      count = rows.length;
      after = rows.at(-1)?.[1] ?? after;
      yield batch;
    }
    this.fill(source, list, batches);
  }

  /** Made before the store is asked, so that follows which come in between are noted. */
  private open(source: AccountKey): List {
    const list: List = { batches: undefined, changed: new Map() };
    this.keep(source, list);
    this.counters.followerScans++;
    return list;
  }

  private fill(source: AccountKey, list: List, batches: Uint32Array[]): void {
    if (this.lists.peek(source) === list) this.keep(source, { ...list, batches });
  }

  private keep(source: AccountKey, list: List): void {
    const size = (list.batches ?? []).reduce(
      (sum, batch) => sum + BATCH_BYTES + batch.byteLength,
      LIST_BYTES + list.changed.size * CHANGE_BYTES,
    );
    // The cache takes a new size only with a new value.
    this.lists.set(source, list === this.lists.peek(source) ? { ...list } : list, { size });
  }
}

export const followersIn = viewCache(
  ({ store, counters, budgets }) => new FollowerLists(store.accounts, counters, budgets.followerLists),
);
