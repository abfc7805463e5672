// A view is all that a process holds in memory, true as of one place in the log. It knows its caches only as things
// that are told of each change; a feature adds one with `viewCache`. When the log cannot carry a view forward it is
// replaced as a whole, and the reads that hold the old one finish on it.

import {
  type AccountKey,
  type Change,
  isJob,
  type Position,
  privacyChangesIn,
  readersOf,
} from "../../../model/change.js";
import type { LogMark } from "../../../ports/rows.js";
import type { Commit } from "../../../ports/store.js";
import { type Budgets, cacheBudgets } from "../../../settings/budgets.js";
import type { Parts } from "../parts.js";
import { Linger } from "./linger.js";
import { SourceMarks } from "./source-marks.js";

/** Past this many erasures the view is replaced, which forgets those that have been purged. */
const ERASURES_PER_VIEW = 100_000;

export interface ViewCache {
  /** Is told of each change, in order. `timeMs` is when it was committed. */
  apply?(change: Change, timeMs: number): void;
  /** Comes after each run of changes. */
  applied?(): void;
}

export type CacheParts = Pick<Parts, "store" | "notificationStore" | "settings" | "counters">;

/** Makes one view's cache. `budgets` are in bytes. */
export type CacheMaker<Cache> = (parts: CacheParts & { budgets: Budgets; view: View }) => Cache;

const MAKERS: CacheMaker<ViewCache>[] = [];

/** Gives every view a cache of this kind, and returns the way to find it. Call it as the module loads. */
export function viewCache<Cache extends object>(make: CacheMaker<Cache & ViewCache>): (view: View) => Cache {
  const slot = MAKERS.push(make) - 1;
  return (view) => view.caches[slot] as Cache;
}

export class View {
  readonly loadedAt: Position;
  readonly caches: readonly ViewCache[];
  readonly linger = new Linger();
  private readonly relationChanges = new SourceMarks();
  private readonly privacyChanges = new SourceMarks();
  private erasuresSeen = 0;

  private constructor(
    parts: CacheParts,
    public mark: LogMark,
    /** Accounts whose remains may still be in the store or in a cache. */
    readonly erased: Set<AccountKey>,
    /** The threshold that an operator has stored. It overrides this process's own setting. */
    public threshold: number | undefined,
    public defaultPrivate: boolean,
  ) {
    this.loadedAt = mark.position;
    const given = { ...parts, budgets: cacheBudgets(parts.settings), view: this };
    this.caches = MAKERS.map((make) => make(given));
  }

  /** `start` gives the place in the log at which the view begins. */
  static async load(parts: CacheParts, start = () => parts.store.catchUp.log.head()): Promise<View> {
    const { erasures, log } = parts.store.catchUp;
    // An erasure that is purged while the mark is being read is in the first list; one that begins then, in the second.
    const before = await erasures.list({ purged: false });
    const mark = await start();
    const unpurged = before.concat(await erasures.list({ purged: false }));
    const { threshold, defaultPrivate } = await log.choices();
    const erased = new Set(unpurged.map(({ account }) => account));
    return new View(parts, mark, erased, threshold ?? undefined, defaultPrivate);
  }

  get position(): Position {
    return this.mark.position;
  }

  /** Whether the reader's relations, or the privacy of any of these accounts, have perhaps changed since a position. */
  rulesChanged(reader: AccountKey, since: Position, consulted: Iterable<AccountKey>): boolean {
    for (const account of consulted) if (this.privacyChanges.at(account) > since) return true;
    return this.relationChanges.at(reader) > since;
  }

  /** The reader's follows, mutes and blocks have not changed after this position, and it rises when they do. */
  relationsChangedAt(reader: AccountKey): Position {
    return this.relationChanges.at(reader);
  }

  /** Returns false, and applies nothing, if the view has to be replaced instead. */
  advance(commits: readonly Commit[]): boolean {
    if (this.erasuresSeen > ERASURES_PER_VIEW) return false;
    for (const { position, stamp, timeMs, changes } of commits) {
      for (const change of changes) {
        this.apply(change);
        for (const cache of this.caches) cache.apply?.(change, timeMs);
      }
      this.mark = { position, stamp };
    }
    if (commits.length > 0) for (const cache of this.caches) cache.applied?.();
    return true;
  }

  private apply(change: Change): void {
    if (isJob(change))
      for (const reader of readersOf(change)) this.relationChanges.raise(reader, change.position);
    for (const account of privacyChangesIn(change)) this.privacyChanges.raise(account, change.position);
    if (change.kind === "threshold") this.threshold = change.value ?? undefined;
    else if (change.kind === "defaultPrivate") this.defaultPrivate = change.value;
    else if (change.kind === "account.erased") {
      this.erased.add(change.account);
      this.erasuresSeen++;
    }
  }
}
