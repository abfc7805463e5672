import { pick, type Random } from "../../src/workload/random.js";

/** `FUZZ_SEED` tries other inputs, and `FUZZ_SCALE` more of them. */
export const SEED = Number(process.env.FUZZ_SEED ?? 1);
export const SCALE = Number(process.env.FUZZ_SCALE ?? 1);

export const ODD_TEXTS = [
  ...["", " ", ".", "..", "%", "%00", "\0", "\n", "\r\n", "\t", '"', "'", "\\", ",", "{", "[", "}", "#"],
  ...["\ud800", "\ufeff", "\u2028", "\u001b", "😀", "__proto__", "constructor", "null", "true", "NaN", "$1"],
  ...["0", "-1", "1.5", "1e400", "2147483648", "9007199254740993", "9223372036854775807", "9".repeat(40)],
  ...["1969-12-31T23:59:59Z", "9999-12-31T23:59:59Z", "2024-02-30", "100000y", "x".repeat(257)],
];

export const below = (random: Random, count: number) => Math.floor(random() * count);

/** One to three small injuries. */
export function mutate(random: Random, original: Buffer): Buffer {
  let bytes = original;
  for (let left = 1 + below(random, 3); left > 0; left--) {
    const at = below(random, bytes.length + 1);
    const [head, tail] = [bytes.subarray(0, at), bytes.subarray(at)];
    const span = 1 + below(random, 12);
    bytes = Buffer.concat(
      pick(random, [
        [head],
        [head, tail.subarray(span)],
        [head, tail.subarray(0, span), tail],
        [head, Buffer.of(below(random, 256)), tail.subarray(1)],
        [head, Buffer.from(pick(random, [..."0178fF_-"])), tail.subarray(1)],
        [head, Buffer.from(pick(random, ODD_TEXTS)), tail],
        [head, Buffer.from(pick(random, ODD_TEXTS)), tail.subarray(span)],
      ]),
    );
  }
  return bytes;
}
