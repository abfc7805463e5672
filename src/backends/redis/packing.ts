// Ascending numbers and post ids as differences, in variable-length bytes. Ids are handled as two 32-bit words,
// which is many times faster than bigint arithmetic and loses no bits.
import { endianness } from "node:os";
import { POSTS_PER_MILLISECOND } from "../../model/post-id.js";

export const LOW: number = endianness() === "LE" ? 0 : 1;
export const HIGH: number = 1 - LOW;

const SEQUENCE_BITS = Math.log2(POSTS_PER_MILLISECOND);
const SEQUENCE_MASK = POSTS_PER_MILLISECOND - 1;
const MS_PER_HIGH_WORD = 2 ** (32 - SEQUENCE_BITS);

export const MAX_NUMBER_BYTES = 8;
export const MAX_KEY_BYTES = 5;
export const MAX_ID_BYTES = 9;

export function wordsOf(ids: BigInt64Array): Uint32Array {
  return new Uint32Array(ids.buffer, ids.byteOffset, ids.length * 2);
}

export class Packer {
  constructor(
    readonly bytes: Buffer,
    public at: number,
  ) {}

  number(value: number): void {
    this.at = put(this.bytes, this.at, value);
  }

  keys(keys: Uint32Array): void {
    this.number(keys.length);
    let previous = 0;
    for (const key of keys) {
      this.number((key - previous) >>> 0);
      previous = key;
    }
  }

  /** Writes ascending ids newest first, so that a reader can stop early. */
  ids(ids: BigInt64Array): void {
    const { bytes } = this;
    const words = wordsOf(ids);
    let at = put(bytes, this.at, ids.length);
    let previousMs = -1;
    for (let word = words.length - 2; word >= 0; word -= 2) {
      const low = words[word + LOW] as number;
      const timeMs = (words[word + HIGH] as number) * MS_PER_HIGH_WORD + (low >>> SEQUENCE_BITS);
      at = put(bytes, at, previousMs < 0 ? timeMs : previousMs - timeMs);
      at = put(bytes, at, low & SEQUENCE_MASK);
      previousMs = timeMs;
    }
    this.at = at;
  }
}

function put(bytes: Buffer, start: number, value: number): number {
  let at = start;
  let large = value;
  for (; large > 0x3fff_ffff; large = Math.floor(large / 128)) bytes[at++] = (large & 127) | 128;
  let small = large | 0;
  for (; small > 127; small >>= 7) bytes[at++] = (small & 127) | 128;
  bytes[at++] = small;
  return at;
}

/** Reading past the end gives zeros, and leaves `at` past the end. */
export class Unpacker {
  constructor(
    readonly bytes: Buffer,
    public at: number,
  ) {}

  number(): number {
    const { bytes } = this;
    let byte = bytes[this.at++] as number;
    let value = byte & 127;
    for (let shift = 7; byte > 127 && shift < 28; shift += 7) {
      byte = bytes[this.at++] as number;
      value |= (byte & 127) << shift;
    }
    for (let scale = 2 ** 28; byte > 127; scale *= 128) {
      byte = bytes[this.at++] as number;
      value += (byte & 127) * scale;
    }
    return value;
  }

  keys(): Uint32Array {
    const count = this.number();
    // Node's pool of small buffers is aligned, and far cheaper than an ArrayBuffer for each read.
    const memory = Buffer.allocUnsafe(count * 4);
    const keys = new Uint32Array(memory.buffer, memory.byteOffset, count);
    const { bytes } = this;
    let { at } = this;
    // The hottest loop of a read, so `number` is written out for 32 bits.
    for (let index = 0, key = 0; index < count; index++) {
      let byte = 128;
      for (let shift = 0; byte > 127; shift += 7) {
        byte = bytes[at++] as number;
        key = (key + ((byte & 127) << shift)) | 0;
      }
      keys[index] = key;
    }
    this.at = at;
    return keys;
  }

  /** Reads the newest `count` ids of a run, ascending, into the places just below `end`. */
  ids(words: Uint32Array, end: number, count: number): void {
    let timeMs = 0;
    for (let index = 0; index < count; index++) {
      timeMs = index === 0 ? this.number() : timeMs - this.number();
      const word = (end - 1 - index) * 2;
      words[word + HIGH] = timeMs / MS_PER_HIGH_WORD;
      words[word + LOW] = (timeMs << SEQUENCE_BITS) | this.number();
    }
  }
}
