import type { AccountKey } from "./change.js";

/**
 * How one account stands to another. The numbers are stored. A block is kept from both ends. `earlyFollow` marks a
 * follow that was asked for while its target was unclaimed, when there was nobody to approve it.
 */
export const LINK = { follow: 0, mute: 1, block: 2, blockedBy: 3, request: 4, earlyFollow: 5 } as const;

export type LinkKind = (typeof LINK)[keyof typeof LINK];

/** The links by which a reader wants nothing more from an account: its mutes, and blocks in either direction. */
export const AVOIDING: readonly LinkKind[] = [LINK.mute, LINK.block, LINK.blockedBy];

// A reader's relations are one ascending array: itself and those it follows, then those it mutes, then those on
// either end of a block with it. The last two are told apart by what is added to their keys.
export const MUTED: number = 2 ** 30;
export const BLOCKED: number = 2 ** 31;
export const LAST_ACCOUNT_KEY: AccountKey = MUTED - 1;

/** How many of the values are below the bound. */
export function rankOf(values: Uint32Array, bound: number): number {
  if (values.length === 0) return 0;
  let low = 0;
  // Each step is arithmetic, as a branch would be guessed wrong half the time.
  for (let size = values.length; size > 1; size -= size >>> 1)
    low += (size >>> 1) * +((values[low + (size >>> 1)] as number) < bound);
  return low + +((values[low] as number) < bound);
}

export function includes(values: Uint32Array, value: number): boolean {
  const at = rankOf(values, value);
  return at < values.length && values[at] === value;
}
