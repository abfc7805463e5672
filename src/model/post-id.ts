/**
 * A post id is 63 bits: 42 of milliseconds since 1970, then 21 that count arrivals within that millisecond.
 * Ids therefore sort in feed order, and an inbox entry needs no score.
 */
export type PostId = bigint;

const SEQUENCE_BITS = 21n;

export const POSTS_PER_MILLISECOND: number = 2 ** Number(SEQUENCE_BITS);
/** The last time that an id can hold, in the year 2109. */
export const MAX_TIME_MS: number = 2 ** 42 - 2;
/** Above every id. */
export const TOP: PostId = firstIdAt(MAX_TIME_MS + 1);
/** At or below every id: a list whose floor is here is complete. */
export const BOTTOM: PostId = 0n;

export function firstIdAt(timeMs: number): PostId {
  return BigInt(timeMs) << SEQUENCE_BITS;
}

// Arithmetic on a bigint allocates, so an id is taken apart as two words instead.
const scratch = BigInt64Array.of(1n);
const words = new Uint32Array(scratch.buffer);
const LOW = words.indexOf(1);

export function timeOf(id: PostId): number {
  scratch[0] = id;
  return (words[1 - LOW] as number) * 2 ** 11 + ((words[LOW] as number) >>> 21);
}

/** How many posts arrived before it within its millisecond. */
export function sequenceOf(id: PostId): number {
  scratch[0] = id;
  return (words[LOW] as number) & (POSTS_PER_MILLISECOND - 1);
}

/** 32 bits, which two ids seldom share. */
export function hashOf(id: PostId): number {
  scratch[0] = id;
  return Math.imul(words[1 - LOW] as number, 0x9e3779b1) ^ (words[LOW] as number);
}

/** Undefined when no post could have this id. */
export function parsePostId(text: string): PostId | undefined {
  if (!/^(0|[1-9]\d{0,18})$/.test(text)) return undefined;
  const id = BigInt(text);
  return id < TOP ? id : undefined;
}
