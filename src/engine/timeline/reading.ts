import type { AccountKey } from "../../model/change.js";
import type { PostId } from "../../model/post-id.js";
import type { View } from "../log/view.js";
import type { Candidates } from "./candidates.js";

/** One read of one list of posts, fixed at one log position. */
export interface Reading {
  view: View;
  /** Posts that arrived later are left to `newer`. */
  position: number;
  /** The accounts whose posts make up the list, ascending. */
  sources: Uint32Array;
  types: readonly string[] | undefined;
  /** What the caches can vouch for below an id. Where that is nothing, the store is asked. */
  cached(below: PostId, count: number): Candidates | undefined | Promise<Candidates | undefined>;
}

export function hasSource(sources: Uint32Array, source: AccountKey): boolean {
  let low = 0;
  let high = sources.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sources[middle] as number) < source) low = middle + 1;
    else high = middle;
  }
  return sources[low] === source;
}
