import type { AccountKey } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import { Stopwatch } from "../../model/stopwatch.js";
import type { ReaderState } from "../../ports/inbox-cache.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import { Reading, StaleReading } from "../rules/reading.js";
import { NOBODY, VISITOR, Viewer } from "../rules/viewer.js";
import { Rebuilder } from "./rebuilder.js";

/** A read starts over when the view is replaced under it, or its reader's rules change at an awkward moment. */
const ATTEMPTS = 8;
const NO_RELATIONS = new Uint32Array(0);

/** How much of its reader's inbox a read expects to use. */
export interface Want {
  /** See `Inboxes.read`. */
  depth: number;
  pageItems: number;
}

export const RULES_ONLY: Want = { depth: 1, pageItems: 1 };

const miss = (): undefined => undefined;

/** A cache that fails is a miss; the epoch keeper is the one to find out why. */
function fetchState(
  view: View,
  reader: AccountKey,
  want: Want,
): Promise<ReaderState | undefined> | undefined {
  return view.inboxes?.read(reader, want.depth).catch(miss);
}

/** Begins every read. The order of the steps here is what makes pages exact; see docs/architecture.md. */
export class Readers {
  private readonly rebuilder: Rebuilder;

  constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
  ) {
    this.rebuilder = new Rebuilder(context, log);
  }

  /** Runs `read`, perhaps more than once, under this account's rules; with null a visitor's, and with undefined none. */
  async read<Result>(
    account: string | null | undefined,
    want: Want,
    read: (reading: Reading) => Result | Promise<Result>,
  ): Promise<Result> {
    const { log } = this;
    const stopwatch = Stopwatch.beginning;
    const work = (reading: Reading): Result | Promise<Result> => {
      reading.stopwatch = stopwatch;
      return Stopwatch.step(stopwatch)?.then(() => read(reading)) ?? read(reading);
    };
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const { view } = log;
      const cohort = view.tail.linger.enter();
      try {
        if (account === undefined || account === null) {
          const latest = await log.catchUp();
          const visitor = account === null ? new Viewer(VISITOR, NO_RELATIONS, latest.erased) : undefined;
          return await work(new Reading(log, latest, latest.position, visitor));
        }
        let reader = view.accountKeys.get(account);
        // The fetch overlaps the catch-up: whatever is settled in between lingers in the tail.
        const fetching = reader === undefined ? undefined : fetchState(view, reader, want);
        if ((await log.catchUp()) !== view || (reader !== undefined && view.erased.has(reader))) continue;
        const { position } = view;
        reader ??= await view.accountKeys.find(account);
        if (reader === undefined) {
          return await work(new Reading(log, view, position, new Viewer(NOBODY, NO_RELATIONS, view.erased)));
        }
        const state = await (fetching ?? fetchState(view, reader, want));
        return await work(this.warm(view, reader, state) ?? (await this.cold(view, reader, state, want)));
      } catch (error) {
        if (!(error instanceof StaleReading)) throw error;
      } finally {
        view.tail.linger.leave(cohort);
      }
    }
    throw new FanlineError(
      "unavailable",
      "The read was overtaken by changes again and again; try again shortly",
    );
  }

  /** Undefined unless the state is neither ahead of the view nor older than a change to the reader's relations. */
  private warm(view: View, reader: AccountKey, state: ReaderState | undefined): Reading | undefined {
    if (!state || state.builtAt > view.position || !view.tail.trusts(reader, state)) return undefined;
    this.context.counters.inboxHits++;
    return new Reading(this.log, view, view.position, new Viewer(reader, state.sources, view.erased), state);
  }

  private async cold(
    view: View,
    reader: AccountKey,
    fetched: ReaderState | undefined,
    want: Want,
  ): Promise<Reading> {
    const rebuilding = this.rebuilder.inProgress(reader);
    const cached = rebuilding ? await rebuilding.then(() => fetchState(view, reader, want)) : fetched;
    if (cached) await this.reach(view, cached.builtAt);
    const warm = this.warm(view, reader, cached);
    if (warm) return warm;

    const state = await this.rebuilder.rebuild(view, reader, want.pageItems);
    if (view.erased.has(reader)) {
      // The worker may have dropped the state just before this rebuild opened it again.
      await view.inboxes?.drop([reader], Number.MAX_SAFE_INTEGER).catch(miss);
      throw new StaleReading();
    }
    return new Reading(
      this.log,
      view,
      state.builtAt,
      new Viewer(reader, state.sources, view.erased),
      state,
      true,
    );
  }

  /** A state must never be ahead of the view, or it would be read with posts that are stale by its own time. */
  private async reach(view: View, position: number): Promise<void> {
    if (!(await this.log.reach(view, position))) throw new StaleReading();
  }
}
