import { BOTTOM, type PostId } from "./post-id.js";

/** Post ids in ascending order, complete from `floor` up. Only the first `size` of `ids` count. */
export interface SortedIds {
  readonly ids: BigInt64Array;
  readonly size: number;
  readonly floor: PostId;
}

/** How many of the ids are below the bound. */
export function countBelow({ ids, size }: SortedIds, bound: PostId): number {
  if (size === 0 || (ids[size - 1] as PostId) < bound) return size;
  let low = 0;
  let high = size - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ids[middle] as PostId) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

const NO_IDS = new BigInt64Array(0);

/** The newest ids that it was given, in any order and any number of times. Trimming raises the floor. */
export class IdWindow implements SortedIds {
  ids: BigInt64Array = NO_IDS;
  size = 0;
  floor: PostId = BOTTOM;

  constructor(private readonly capacity: number) {}

  add(id: PostId): void {
    if (id < this.floor) return;
    const at = countBelow(this, id);
    if (at < this.size && this.ids[at] === id) return;
    if (this.size === this.capacity) {
      this.floor = (at === 0 ? id : (this.ids[0] as PostId)) + 1n;
      if (at === 0) return;
      this.ids.copyWithin(0, 1, at);
      this.ids[at - 1] = id;
      return;
    }
    if (this.size === this.ids.length) this.grow(this.size * 2);
    if (at < this.size) this.ids.copyWithin(at + 1, at, this.size);
    this.ids[at] = id;
    this.size++;
  }

  /** Joins in what the store had; the result is complete only where that was. */
  fill(stored: SortedIds): void {
    const early = this.ids.slice(0, this.size);
    if (stored.floor > this.floor) this.floor = stored.floor;
    this.size = 0;
    this.grow(stored.size + early.length);
    for (const id of stored.ids.subarray(0, stored.size)) this.add(id);
    for (const id of early) this.add(id);
  }

  private grow(wanted: number): void {
    const grown = new BigInt64Array(Math.min(this.capacity, Math.max(8, wanted)));
    grown.set(this.ids.subarray(0, this.size));
    this.ids = grown;
  }
}
