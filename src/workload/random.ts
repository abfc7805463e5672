/** Gives numbers from 0 up to, but not including, 1. */
export type Random = () => number;

const GOLDEN_STEP = 0x9e3779b9;

function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** The same keys give the same numbers, so any part of a workload can be made without the parts before it. */
export function seeded(...keys: number[]): Random {
  const salt = keys.reduce((mixed, key) => scramble(mixed + GOLDEN_STEP + scramble(key)), 0);
  let counter = 0;
  return () => scramble(scramble(++counter) ^ salt) / 2 ** 32;
}

export function pick<Item>(random: Random, items: readonly Item[]): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

/** A rank below `count`, where the chance of rank r falls about as (r + 1) to the power of `-skew`. */
export function powerLaw(random: Random, count: number, skew: number): number {
  const power = 1 - skew;
  const place =
    power === 0 ? (count + 1) ** random() : (1 + random() * ((count + 1) ** power - 1)) ** (1 / power);
  return Math.min(count, Math.floor(place)) - 1;
}

/** A positive number with this mean. A `spread` of 0 gives the mean itself, and 1 a long tail. */
export function logNormal(random: Random, mean: number, spread: number): number {
  const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return mean * Math.exp(spread * normal - spread ** 2 / 2);
}
