import type { AccountKey, Position } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import type { Principal } from "../../../model/principal.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { ReaderRelations } from "../../../ports/store.js";
import { relationsIn } from "../caches/account-caches.js";
import { accountKeysIn } from "../caches/account-keys.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import { NOBODY, VISITOR_KEY, Viewer } from "../rules/viewer.js";
import { Reading, StaleReading } from "./reading.js";

/** A read starts over when the view is replaced under it, or its reader's rules change at an awkward moment. */
const ATTEMPTS = 8;
const NO_RELATIONS = new Uint32Array(0);

type Work<Result, Found> = (reading: Reading, found: Found | undefined) => Result | Promise<Result>;

/**
 * Finds a reader's relations, and with them the position of its read. It is called before the catch-up where it can
 * be, so that a fetch overlaps that. The function that it gives is called after the catch-up.
 */
export type Opener<Found extends ReaderRelations = ReaderRelations> = (
  view: View,
  reader: AccountKey,
) => () => Promise<Found>;

/** Relations must never be ahead of the view, or they would be read with posts that are stale by their own time. */
export async function reachOrRestart(log: LogFollower, view: View, position: Position): Promise<void> {
  if (!(await log.reach(view, position))) throw new StaleReading();
}

/** The log drops cached relations when they change, so they hold from their snapshot up to the view's position. */
export async function storedRelations(
  log: LogFollower,
  view: View,
  reader: AccountKey,
): Promise<ReaderRelations> {
  const asked = view.position;
  const [found] = (await relationsIn(view).getAll([reader])) as [ReaderRelations];
  const position = Math.max(asked, found.position);
  await reachOrRestart(log, view, position);
  if (view.erased.has(reader)) throw new StaleReading();
  return { position, sources: found.sources };
}

/** Begins every read. The order of the steps here is what makes pages exact; see docs/architecture.md. */
export class Readings {
  constructor(
    private readonly log: LogFollower,
    private readonly usualOpener: Opener,
  ) {}

  /** Runs `work` under the principal's rules. It may run more than once, so it must change nothing. */
  run<Result>(principal: Principal, work: (reading: Reading) => Result | Promise<Result>): Promise<Result> {
    return this.runWith(this.usualOpener, principal, work);
  }

  /** `work` is also given what the opener found, unless the principal is no account that has been used. */
  async runWith<Result, Found extends ReaderRelations>(
    opener: Opener<Found>,
    principal: Principal,
    work: Work<Result, Found>,
  ): Promise<Result> {
    const { log } = this;
    const stopwatch = Stopwatch.beginning;
    const begin = (
      view: View,
      position: Position,
      key?: AccountKey,
      found?: Found,
    ): Result | Promise<Result> => {
      const viewer =
        key === undefined ? undefined : new Viewer(key, found?.sources ?? NO_RELATIONS, view.erased);
      const reading = new Reading(log, view, position, principal, viewer);
      reading.stopwatch = stopwatch;
      return Stopwatch.step(stopwatch)?.then(() => work(reading, found)) ?? work(reading, found);
    };
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const { view } = log;
      const cohort = view.linger.enter();
      try {
        if (principal.kind !== "account") {
          const latest = await log.catchUp();
          return await begin(latest, latest.position, principal.kind === "visitor" ? VISITOR_KEY : undefined);
        }
        let reader = accountKeysIn(view).get(principal.account);
        const opening = reader === undefined ? undefined : opener(view, reader);
        if ((await log.catchUp()) !== view || (reader !== undefined && view.erased.has(reader))) continue;
        const { position } = view;
        reader ??= await accountKeysIn(view).find(principal.account);
        if (reader === undefined) return await begin(view, position, NOBODY);
        const found = await (opening ?? opener(view, reader))();
        return await begin(view, found.position, reader, found);
      } catch (error) {
        if (!(error instanceof StaleReading)) throw error;
      } finally {
        view.linger.leave(cohort);
      }
    }
    throw new FanlineError(
      "unavailable",
      "The read was overtaken by changes again and again; try again shortly",
    );
  }
}
