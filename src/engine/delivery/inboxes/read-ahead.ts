import type { AccountKey, Change, Position } from "../../../model/change.js";
import { countBelow, type SortedIds } from "../../../model/id-window.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { Generations } from "../../core/caches/generations.js";
import { viewCache } from "../../core/log/view.js";

/** A run of one reader's timeline, as the store gave it. */
export interface KeptIds {
  /** That of the reader's state, which fixes whose posts these are. */
  builtAt: Position;
  /** Every post that had arrived by then is in it, from the floor of `ids` up to `below`. */
  position: Position;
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
  private readonly kept: Generations<AccountKey, KeptIds>;
  private importedAt = 0;

  constructor(budgetBytes: number) {
    this.kept = new Generations(budgetBytes, ({ ids }) => OVERHEAD_BYTES + ids.ids.byteLength);
  }

  /** What is kept, if it holds `count` ids below the bound, and else how many to ask the store for. */
  find(reader: AccountKey, builtAt: Position, below: PostId, count: number): KeptIds | number {
    const kept = this.kept.get(reader);
    if (!kept || kept.builtAt !== builtAt || kept.position < this.importedAt) return count;
    if (below > kept.below || below < kept.ids.floor) return count;
    if (kept.ids.floor === BOTTOM || countBelow(kept.ids, below) >= count) return kept;
    return Math.max(count, Math.min(MOST_IDS, GROWTH * kept.ids.size));
  }

  keep(reader: AccountKey, ids: KeptIds): void {
    this.kept.set(reader, ids);
  }

  /** Imported posts do not count as arrivals, so nothing kept from before can be made up to date. */
  apply({ kind, position }: Change): void {
    if (kind === "imported") this.importedAt = position;
  }
}

export const readAheadIn = viewCache(({ budgets }) => new ReadAhead(budgets.readAhead));
