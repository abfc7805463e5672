import type { AccountKey } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import { TOP } from "../../model/post-id.js";
import type { ReaderState } from "../../ports/inbox-cache.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import type { Slice } from "../page-json.js";
import { Candidates } from "./candidates.js";
import { mergeTimeline } from "./merge.js";
import { emptyPage, type PostQuery, postPage } from "./post-page.js";
import type { Reading } from "./reading.js";
import { Rebuilder } from "./rebuilder.js";
import type { LivePost } from "./rules.js";

/** A read starts over when the view is replaced under it, which is rare. */
const ATTEMPTS = 5;
/** Ids fetched beyond a first page, to make up for a few that turn out deleted. */
const SPARE_IDS = 12;

const miss = (): undefined => undefined;

/** A cache that fails is a miss; the epoch keeper is the one to find out why. */
function fetchState(
  view: View,
  reader: AccountKey,
  query: PostQuery,
): Promise<ReaderState | undefined> | undefined {
  const depth = query.newer ? 1 : query.below === TOP && !query.types ? query.limit + SPARE_IDS : Infinity;
  return view.inboxes?.read(reader, depth).catch(miss);
}

/** Reads home timelines. The order of the steps here is what makes pages exact; see docs/architecture.md. */
export class Timelines {
  private readonly rebuilder: Rebuilder;

  constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
  ) {
    this.rebuilder = new Rebuilder(context);
  }

  async read(account: string, query: PostQuery): Promise<Slice<LivePost>> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const { view } = this.log;
      const cohort = view.tail.linger.enter();
      try {
        let reader = view.accountKeys.get(account);
        // The fetch overlaps the catch-up: whatever is settled in between lingers in the tail.
        const fetching = reader === undefined ? undefined : fetchState(view, reader, query);
        if ((await this.log.catchUp()) !== view) continue;
        const { position } = view;
        reader ??= await view.accountKeys.load(account);
        if (reader === undefined) return emptyPage(position, query.newer);

        const state = await (fetching ?? fetchState(view, reader, query));
        const reading =
          this.warm(view, reader, state, query) ?? (await this.cold(view, reader, state, query));
        if (reading) return await postPage(this.context, reading, query);
      } finally {
        view.tail.linger.leave(cohort);
      }
    }
    throw new FanlineError("unavailable", "The database or the cache keeps restarting; try again shortly");
  }

  /** Undefined unless the state is neither ahead of the view nor older than a change to the reader's follows. */
  private warm(
    view: View,
    reader: AccountKey,
    state: ReaderState | undefined,
    query: PostQuery,
  ): Reading | undefined {
    if (!state || state.builtAt > view.position || !view.tail.trusts(reader, state)) return undefined;
    this.context.counters.inboxHits++;
    return {
      view,
      position: view.position,
      sources: state.sources,
      types: query.types,
      cached: (below, count) => mergeTimeline(view, reader, state, below, count),
    };
  }

  /** Undefined if the view was replaced meanwhile. */
  private async cold(
    view: View,
    reader: AccountKey,
    fetched: ReaderState | undefined,
    query: PostQuery,
  ): Promise<Reading | undefined> {
    const rebuilding = this.rebuilder.inProgress(reader);
    const cached = rebuilding ? await rebuilding.then(() => fetchState(view, reader, query)) : fetched;
    if (cached && !(await this.reach(view, cached.builtAt))) return undefined;
    const warm = this.warm(view, reader, cached, query);
    if (warm) return warm;

    const { builtAt, sources, inbox } = await this.rebuilder.rebuild(view.inboxes, reader, query.limit);
    if (!(await this.reach(view, builtAt))) return undefined;
    // As of the position that it was built at, a new state is whole, and needs nothing from the tail.
    const cachedIds: Reading["cached"] = (below, count) => new Candidates(below, count, inbox);
    return { view, position: builtAt, sources, types: query.types, cached: cachedIds };
  }

  /** A state must never be ahead of the view, or it would be read with posts that are stale by its own time. */
  private async reach(view: View, position: number): Promise<boolean> {
    return position <= view.position || (await this.log.catchUp()) === view;
  }
}
