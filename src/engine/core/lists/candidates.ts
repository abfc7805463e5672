import { countBelow, type SortedIds } from "../../../model/id-window.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";

/** The newest `count` ids below a bound, merged from any number of lists, each once. */
export class Candidates {
  /** Newest first. */
  readonly ids: PostId[] = [];
  /** Every post from here up to the bound is among `ids`. At or above the bound, nothing is known. */
  floor: PostId = BOTTOM;

  constructor(
    private readonly below: PostId,
    private readonly count: number,
    first: SortedIds,
  ) {
    const end = countBelow(first, below);
    const start = Math.max(0, end - count);
    for (let at = end - 1; at >= start; at--) this.ids.push(first.ids[at] as PostId);
    this.raiseFloor(start > 0 ? (first.ids[start] as PostId) : first.floor);
  }

  /** Returns false if the id is too old to matter, as then are all older ones. */
  offer(id: PostId): boolean {
    if (id < this.floor) return false;
    if (id >= this.below) return true;
    const { ids } = this;
    let at = ids.length;
    while (at > 0 && (ids[at - 1] as PostId) < id) at--;
    if (at > 0 && ids[at - 1] === id) return true;
    for (let moved = ids.length; moved > at; moved--) ids[moved] = ids[moved - 1] as PostId;
    ids[at] = id;
    if (ids.length > this.count) this.raiseFloor(ids[this.count - 1] as PostId);
    return true;
  }

  merge(list: SortedIds): void {
    this.raiseFloor(list.floor);
    for (let at = countBelow(list, this.below) - 1; at >= 0; at--)
      if (!this.offer(list.ids[at] as PostId)) break;
  }

  raiseFloor(floor: PostId): void {
    if (floor <= this.floor) return;
    this.floor = floor;
    while (this.ids.length > 0 && (this.ids[this.ids.length - 1] as PostId) < floor) this.ids.pop();
  }
}
