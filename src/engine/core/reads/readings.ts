import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { ReaderState } from "../../../ports/inbox-cache.js";
import { Rebuilder } from "../../delivery/inboxes/rebuilder.js";
import type { Relations } from "../caches/account-caches.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import type { Context } from "../parts.js";
import { NOBODY, VISITOR, Viewer } from "../rules/viewer.js";
import { Reading, StaleReading } from "./reading.js";

/** A read starts over when the view is replaced under it, or its reader's rules change at an awkward moment. */
const ATTEMPTS = 8;
const NO_RELATIONS = new Uint32Array(0);

/** How much of its reader's inbox a read expects to use. */
export interface Want {
  /** See `Inboxes.read`. */
  depth: number;
  pageItems: number;
}

type Work<Result> = (reading: Reading) => Result | Promise<Result>;

const miss = (): undefined => undefined;

/**
 * A cache that fails is a miss; the epoch keeper is the one to find out why. A read that wants no inbox only borrows
 * the relations that are kept with one, and does not prolong its life.
 */
function fetchState(
  view: View,
  reader: AccountKey,
  want: Want | undefined,
): Promise<ReaderState | undefined> | undefined {
  return view.inboxes?.read(reader, want?.depth ?? 1, want === undefined).catch(miss);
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

  /** Runs `work`, perhaps more than once, under this account's rules; with null a visitor's, and with undefined none. */
  read<Result>(account: string | null | undefined, work: Work<Result>): Promise<Result> {
    return this.begin(account, undefined, work);
  }

  /** The same, with the account's inbox, which is built if there is none. Fan-out serves only those who come here. */
  readTimeline<Result>(account: string, want: Want, work: Work<Result>): Promise<Result> {
    return this.begin(account, want, work);
  }

  private async begin<Result>(
    account: string | null | undefined,
    want: Want | undefined,
    read: Work<Result>,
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
        const warm = this.warm(view, reader, state);
        if (!want) return await work(warm ?? (await this.withoutInbox(view, reader)));
        if (warm) this.context.counters.inboxHits++;
        return await work(warm ?? (await this.cold(view, reader, state, want)));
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
    return new Reading(this.log, view, view.position, new Viewer(reader, state.sources, view.erased), state);
  }

  /** The log drops cached relations when they change, so they hold from their snapshot up to the view's position. */
  private async withoutInbox(view: View, reader: AccountKey): Promise<Reading> {
    const asked = view.position;
    const [relations] = (await view.rows.relations.getAll([reader])) as [Relations];
    const position = Math.max(asked, relations.position);
    await this.reach(view, position);
    if (view.erased.has(reader)) throw new StaleReading();
    return new Reading(this.log, view, position, new Viewer(reader, relations.sources, view.erased));
  }

  private async cold(
    view: View,
    reader: AccountKey,
    fetched: ReaderState | undefined,
    want: Want,
  ): Promise<Reading> {
    const rebuilding = this.rebuilder.inProgress(reader);
    const cached = rebuilding
      ? await Stopwatch.across(rebuilding).then(() => fetchState(view, reader, want))
      : fetched;
    if (cached) await this.reach(view, cached.builtAt);
    const warm = this.warm(view, reader, cached);
    if (warm) {
      this.context.counters.inboxHits++;
      return warm;
    }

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
