import type { AccountKey } from "../../../model/change.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { ReaderState } from "../../../ports/inbox-cache.js";
import type { ReaderRelations } from "../../../ports/store.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { View } from "../../core/log/view.js";
import type { Parts } from "../../core/parts.js";
import { StaleReading } from "../../core/reads/reading.js";
import { type Opener, reachOrRestart, storedRelations } from "../../core/reads/readings.js";
import { Rebuilder } from "./rebuilder.js";
import { type DeliveryState, deliveryIn } from "./state.js";
import type { Tail } from "./tail.js";

/** How much of its reader's inbox a read expects to use. */
export interface Want {
  /** See `Inboxes.read`. */
  depth: number;
  pageItems: number;
}

/** A reader's inbox, as one read has it. */
export interface Inbox extends ReaderRelations {
  state: ReaderState;
  /** What the inbox lacks. Undefined if it was built for this read, at its position, and so lacks nothing. */
  tail: Tail | undefined;
}

/** A cache that fails is a miss. The loop that watches it finds out why. */
const miss = (): undefined => undefined;

/** The two ways in which a read gets its reader's relations. Both cost a warm reader one call to the cache. */
export class Openers {
  private readonly rebuilder: Rebuilder;

  constructor(
    private readonly parts: Pick<Parts, "store" | "settings" | "counters">,
    private readonly log: LogFollower,
  ) {
    this.rebuilder = new Rebuilder(parts, log);
  }

  /** For any read but a timeline. It borrows the relations that are kept with an inbox, and does not prolong its life. */
  readonly borrowing: Opener = (view, reader) => {
    const delivery = deliveryIn(view);
    const fetching = delivery.inboxes?.read(reader, 1, true).catch(miss);
    return async () =>
      this.trusted(view, delivery, reader, await fetching) ?? storedRelations(this.log, view, reader);
  };

  /** For a timeline. It builds the inbox if there is none, so fan-out serves only those who come here. */
  building(want: Want): Opener<Inbox> {
    return (view, reader) => {
      const delivery = deliveryIn(view);
      // Whatever is settled between this fetch and the catch-up lingers in the tail.
      const fetching = delivery.inboxes?.read(reader, want.depth).catch(miss);
      return async () => {
        const state = await fetching;
        return this.hit(view, delivery, reader, state) ?? this.cold(view, delivery, reader, state, want);
      };
    };
  }

  /** Undefined unless the state is neither ahead of the view nor older than a change to the reader's relations. */
  private trusted(
    view: View,
    delivery: DeliveryState,
    reader: AccountKey,
    state: ReaderState | undefined,
  ): Inbox | undefined {
    // A new epoch has begun since the fetch, and the old tail knows nothing of the posts since.
    if (deliveryIn(view) !== delivery) throw new StaleReading();
    const { tail } = delivery;
    if (!state || state.builtAt > view.position || !tail.trusts(reader, state)) return undefined;
    return { position: view.position, sources: state.sources, state, tail };
  }

  private hit(...given: Parameters<Openers["trusted"]>): Inbox | undefined {
    const inbox = this.trusted(...given);
    if (inbox) this.parts.counters.inboxHits++;
    return inbox;
  }

  private async cold(
    view: View,
    delivery: DeliveryState,
    reader: AccountKey,
    fetched: ReaderState | undefined,
    want: Want,
  ): Promise<Inbox> {
    const { inboxes } = delivery;
    const rebuilding = this.rebuilder.inProgress(reader);
    const cached = rebuilding
      ? await Stopwatch.across(rebuilding).then(() => inboxes?.read(reader, want.depth).catch(miss))
      : fetched;
    if (cached) await reachOrRestart(this.log, view, cached.builtAt);
    const warm = this.hit(view, delivery, reader, cached);
    if (warm) return warm;

    const state = await this.rebuilder.rebuild(view, inboxes, reader, want.pageItems);
    if (view.erased.has(reader)) {
      // The worker may have dropped the state just before this rebuild opened it again.
      await inboxes?.drop([reader], Number.MAX_SAFE_INTEGER).catch(miss);
      throw new StaleReading();
    }
    return { position: state.builtAt, sources: state.sources, state, tail: undefined };
  }
}
