import pLimit from "p-limit";
import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { LIMITS } from "../../../model/limits.js";
import { TOP } from "../../../model/post-id.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { Inboxes, ReaderState } from "../../../ports/inbox-cache.js";
import { headsIn } from "../../core/caches/source-heads.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { View } from "../../core/log/view.js";
import type { Parts } from "../../core/parts.js";
import { reachOrRestart } from "../../core/reads/readings.js";
import { Viewer } from "../../core/rules/viewer.js";

/** So that a cold start cannot swamp the store. */
const CONCURRENT_REBUILDS = 8;
const WAITING_REBUILDS = 50_000;
/** Enough for a few pages. The inbox grows to its cap by pushes, and deeper pages come from the store. */
const FILLED_IDS = 128;
const MANY_SOURCES = 2 * FILLED_IDS;
/** Ids fetched beyond a first page, to make up for those that the rules leave out. */
export const SPARE_IDS = 12;

/** With many sources, each id costs a probe of one more, and pushes soon fill the inbox anyway. */
function idsToFill(sources: number, pageItems: number): number {
  if (sources <= MANY_SOURCES) return Math.max(FILLED_IDS, 2 * pageItems);
  return Math.max(pageItems, LIMITS.defaultPageItems) + SPARE_IDS;
}

export class Rebuilder {
  private readonly limit = pLimit(CONCURRENT_REBUILDS);
  private readonly running = new Map<AccountKey, Promise<unknown>>();

  constructor(
    private readonly parts: Pick<Parts, "store" | "settings" | "counters">,
    private readonly log: LogFollower,
  ) {}

  /** Resolves when the reader's rebuild has ended, if there is one. Its result may be older than the caller needs. */
  inProgress(reader: AccountKey): Promise<unknown> | undefined {
    return this.running.get(reader);
  }

  /** The reader's state from the store, with every source's posts. It is cached too, if the cache will take it. */
  rebuild(
    view: View,
    inboxes: Inboxes | undefined,
    reader: AccountKey,
    pageItems: number,
  ): Promise<ReaderState> {
    if (this.limit.pendingCount >= WAITING_REBUILDS) {
      throw new FanlineError("overloaded", "Too many timelines are being rebuilt; try again shortly");
    }
    // However long it waits for a place, it is the work of the call that asked for it.
    const watch = Stopwatch.running;
    const build = (): Promise<ReaderState> => this.build(view, inboxes, reader, pageItems);
    const rebuilt = this.limit(() => (watch ? watch.turn().then(build) : build()));
    const forget = (): void => {
      if (this.running.get(reader) === ended) this.running.delete(reader);
    };
    const ended = rebuilt.then(forget, forget);
    this.running.set(reader, ended);
    return rebuilt;
  }

  private async build(
    view: View,
    inboxes: Inboxes | undefined,
    reader: AccountKey,
    pageItems: number,
  ): Promise<ReaderState> {
    const { store, settings, counters } = this.parts;
    counters.rebuilds++;
    // Opened before the store is asked, so that a post is either in the answer or pushed into this inbox.
    const opened = await inboxes?.open(reader).catch(() => undefined);
    const { position, sources } = await store.accounts.sources(reader);
    const carriers = new Viewer(reader, sources, new Set()).sources();
    const count = opened
      ? Math.min(settings.inboxSize, idsToFill(carriers.length, pageItems))
      : pageItems + 1;
    // The heads have to be as recent as the relations.
    await reachOrRestart(this.log, view, position);
    const state = { builtAt: position, sources, inbox: await headsIn(view).newest(carriers, TOP, count) };
    await opened?.fill(state).catch(() => undefined);
    return state;
  }
}
