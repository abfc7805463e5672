import type { AccountKey } from "./change.js";

/** How one account stands to another. The numbers are stored. A block is kept from both ends. */
export const LINK = { follow: 0, mute: 1, block: 2, blockedBy: 3, request: 4 } as const;

export type LinkKind = (typeof LINK)[keyof typeof LINK];

// A reader's relations are one ascending array: itself and those it follows, then those it mutes, then those on
// either end of a block with it. The last two are told apart by what is added to their keys.
export const MUTED: number = 2 ** 30;
export const BLOCKED: number = 2 ** 31;
export const LAST_ACCOUNT_KEY: AccountKey = MUTED - 1;

/** How many of the values are below the bound. */
export function rankOf(values: Uint32Array, bound: number): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function includes(values: Uint32Array, value: number): boolean {
  const at = rankOf(values, value);
  return at < values.length && values[at] === value;
}
