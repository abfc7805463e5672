import pLimit from "p-limit";
import type { AccountKey } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import { countBelow, type SortedIds } from "../../model/id-window.js";
import { TOP } from "../../model/post-id.js";
import type { ReaderState } from "../../ports/inbox-cache.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import { Viewer } from "../rules/viewer.js";

/** So that a cold start cannot swamp the store. */
const CONCURRENT_REBUILDS = 8;
const WAITING_REBUILDS = 50_000;
/** Enough for a few pages. The inbox grows to its cap by pushes, and deeper pages come from the store. */
const FILLED_IDS = 128;

export class Rebuilder {
  private readonly limit = pLimit(CONCURRENT_REBUILDS);
  private readonly running = new Map<AccountKey, Promise<unknown>>();

  constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
  ) {}

  /** Resolves when the reader's rebuild has ended, if there is one. Its result may be older than the caller needs. */
  inProgress(reader: AccountKey): Promise<unknown> | undefined {
    return this.running.get(reader);
  }

  /** The reader's state from the store, with every source's posts. It is cached too, if the cache will take it. */
  rebuild(view: View, reader: AccountKey, pageItems: number): Promise<ReaderState> {
    if (this.limit.pendingCount >= WAITING_REBUILDS) {
      throw new FanlineError("overloaded", "Too many timelines are being rebuilt; try again shortly");
    }
    const rebuilt = this.limit(() => this.build(view, reader, pageItems));
    const forget = (): void => {
      if (this.running.get(reader) === ended) this.running.delete(reader);
    };
    const ended = rebuilt.then(forget, forget);
    this.running.set(reader, ended);
    return rebuilt;
  }

  private async build(view: View, reader: AccountKey, pageItems: number): Promise<ReaderState> {
    const { store, settings, counters } = this.context;
    counters.rebuilds++;
    // Opened before the store is asked, so that a post is either in the answer or pushed into this inbox.
    const lease = await view.inboxes?.open(reader).catch(() => undefined);
    const { position, sources } = await store.accounts.sources(reader);
    const count = lease ? Math.min(settings.inboxSize, Math.max(FILLED_IDS, 2 * pageItems)) : pageItems + 1;
    const carriers = new Viewer(reader, sources, new Set()).sources();
    const state = { builtAt: position, sources, inbox: await this.newest(view, carriers, position, count) };
    await lease?.fill(state).catch(() => undefined);
    return state;
  }

  /** Holds, from its floor up, every post that had reached these sources by the position. */
  private async newest(
    view: View,
    carriers: Uint32Array,
    position: number,
    count: number,
  ): Promise<SortedIds> {
    const { posts } = this.context.store;
    if (carriers.length <= 2 * count || !(await this.log.reach(view, position)))
      return posts.newest(carriers, TOP, count);
    const { sources, floor } = view.heads.narrow(carriers, count);
    const found = await posts.newest(sources, TOP, count);
    if (found.floor >= floor) return found;
    const ids = found.ids.subarray(countBelow(found, floor), found.size);
    return { ids, size: ids.length, floor };
  }
}
