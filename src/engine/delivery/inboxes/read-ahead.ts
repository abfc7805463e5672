import type { AccountKey } from "../../../model/change.js";
import { countBelow, type SortedIds } from "../../../model/id-window.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { Generations } from "../../core/caches/generations.js";

/** A run of one reader's timeline, as the store gave it. */
export interface Stretch {
  /** That of the reader's state, which fixes whose posts these are. */
  builtAt: number;
  /** Every post that had arrived by then is in it, from the floor of `ids` up to `below`. */
  position: number;
  below: PostId;
  ids: SortedIds;
}

const OVERHEAD_BYTES = 500;
const GROWTH = 4;
const MOST_IDS = 1_000;

/**
 * Below its inbox, a page costs a probe of every account that the reader follows, however few posts it needs. So for
 * a reader who keeps scrolling the store is asked for more each time, and the rest is kept for the next pages.
 */
export class ReadAhead {
  private readonly stretches: Generations<AccountKey, Stretch>;
  private importedAt = 0;

  constructor(budgetBytes: number) {
    this.stretches = new Generations(budgetBytes, ({ ids }) => OVERHEAD_BYTES + ids.ids.byteLength);
  }

  /** The kept stretch if it holds `count` ids below the bound, and else how many to ask the store for. */
  find(reader: AccountKey, builtAt: number, below: PostId, count: number): Stretch | number {
    const kept = this.stretches.get(reader);
    if (!kept || kept.builtAt !== builtAt || kept.position < this.importedAt) return count;
    if (below > kept.below || below < kept.ids.floor) return count;
    if (kept.ids.floor === BOTTOM || countBelow(kept.ids, below) >= count) return kept;
    return Math.max(count, Math.min(MOST_IDS, GROWTH * kept.ids.size));
  }

  keep(reader: AccountKey, stretch: Stretch): void {
    this.stretches.set(reader, stretch);
  }

  /** Imported posts do not count as arrivals, so no stretch from before can be made up to date. */
  sawImport(position: number): void {
    this.importedAt = position;
  }
}
