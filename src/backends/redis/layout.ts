// A reader's state is one Redis list, because RPUSHX is the one append that skips a missing key, reports the new
// length and reserves no spare memory:
//
//   body   sealed(the older ids)
//   head   stamp, sealed(epoch, floor, built-at, sources, the newest ids)      while unfilled: the stamp alone
//   notes  epoch with a checksum mixed in, ids                                 one for each push since
//
// A first page needs only the head and the notes. Compaction folds the notes in and takes a new stamp, so under one
// stamp a list only ever grows at its end.
import { randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import { countBelow, type SortedIds } from "../../model/id-window.js";
import { BOTTOM, type PostId } from "../../model/post-id.js";
import type { ReaderState } from "../../ports/inbox-cache.js";
import {
  HIGH,
  LOW,
  MAX_ID_BYTES,
  MAX_KEY_BYTES,
  MAX_NUMBER_BYTES,
  Packer,
  Unpacker,
  wordsOf,
} from "./packing.js";

export const STAMP_BYTES = 16;
/** The elements before the first note. */
export const FIXED_ELEMENTS = 2;
const HEAD_IDS = 64;
/** A checksum and a length. */
const SEAL_BYTES = 8;
const EPOCH_BYTES = 8;
const FLOOR_BYTES = 8;
const MIN_ID_BYTES = 2;

export interface StoredState extends ReaderState {
  /** How many notes were folded into `inbox`. */
  readonly notes: number;
}

const stampPrefix = randomBytes(STAMP_BYTES - 6);
let stampCount = 0;

export function newStamp(): Buffer {
  const stamp = Buffer.allocUnsafe(STAMP_BYTES);
  stamp.writeUIntBE(stampCount++, stampPrefix.copy(stamp), 6);
  return stamp;
}

/** The head alone must hold one id more than is wanted, to tell where the floor is. */
export function needsBody(wanted: number): boolean {
  return wanted >= HEAD_IDS;
}

/** Writes and reads the states of one epoch. */
export class Layout {
  private readonly epoch: Buffer;
  private readonly epochLow: number;
  private readonly epochHigh: number;
  private ids = new BigInt64Array(0);
  private words = wordsOf(this.ids);

  constructor(epochId: string) {
    this.epoch = Buffer.from(epochId, "hex");
    this.epochLow = this.epoch.readInt32LE(0);
    this.epochHigh = this.epoch.readInt32LE(4);
  }

  /** It holds them all, however many: whoever reads it may keep more ids than this process does. */
  note(pushed: readonly PostId[]): Buffer {
    const ids = BigInt64Array.from(new Set(pushed)).sort();
    const bytes = Buffer.allocUnsafe(EPOCH_BYTES + MAX_NUMBER_BYTES + ids.length * MAX_ID_BYTES);
    const packer = new Packer(bytes, this.epoch.copy(bytes));
    packer.ids(ids);
    bytes.writeInt32LE(this.epochHigh ^ noteSum(bytes, EPOCH_BYTES, packer.at), 4);
    return bytes.subarray(0, packer.at);
  }

  pack({ builtAt, sources, inbox }: ReaderState): [body: Buffer, head: Buffer] {
    const split = Math.max(0, inbox.size - HEAD_IDS);
    const body = sealed(0, MAX_NUMBER_BYTES + split * MAX_ID_BYTES, (packer) =>
      packer.ids(inbox.ids.subarray(0, split)),
    );
    const fixedBytes = EPOCH_BYTES + FLOOR_BYTES + 3 * MAX_NUMBER_BYTES + HEAD_IDS * MAX_ID_BYTES;
    const head = sealed(STAMP_BYTES, fixedBytes + sources.length * MAX_KEY_BYTES, (packer) => {
      packer.at += this.epoch.copy(packer.bytes, packer.at);
      packer.at = packer.bytes.writeBigInt64LE(inbox.floor, packer.at);
      packer.number(builtAt);
      packer.keys(sources);
      packer.ids(inbox.ids.subarray(split, inbox.size));
    });
    newStamp().copy(head);
    return [body, head];
  }

  /** The newest `wanted` ids. Undefined if the state is damaged, or if another epoch wrote any of it. */
  unpack(bytes: Buffer, hasBody: boolean, wanted: number): StoredState | undefined {
    const bodyEnd = hasBody ? sealEnd(bytes, 0) : 0;
    if (bodyEnd === undefined) return undefined;
    const headEnd = sealEnd(bytes, bodyEnd + STAMP_BYTES);
    const unpacker = new Unpacker(bytes, bodyEnd + STAMP_BYTES + SEAL_BYTES);
    if (headEnd === undefined || !this.passEpoch(unpacker)) return undefined;
    const floor = bytes.readBigInt64LE(unpacker.at);
    unpacker.at += FLOOR_BYTES;
    const builtAt = unpacker.number();
    const sources = unpacker.keys();

    this.reserve(Math.ceil(bytes.length / MIN_ID_BYTES));
    const body = hasBody ? new Unpacker(bytes, SEAL_BYTES) : undefined;
    const fromHead = Math.min(unpacker.number(), wanted + 1);
    const fromBody = Math.min(body?.number() ?? 0, wanted + 1 - fromHead);
    let count = fromBody + fromHead;
    body?.ids(this.words, fromBody, fromBody);
    unpacker.ids(this.words, count, fromHead);

    let notes = 0;
    for (unpacker.at = headEnd; unpacker.at < bytes.length; notes++) {
      const start = unpacker.at;
      unpacker.at += EPOCH_BYTES;
      const pushed = unpacker.number();
      if (!(pushed * MIN_ID_BYTES <= bytes.length - unpacker.at)) return undefined;
      count += pushed;
      unpacker.ids(this.words, count, pushed);
      if (unpacker.at > bytes.length || !this.isSoundNote(bytes, start, unpacker.at)) return undefined;
    }
    if (!this.ascends(Math.max(1, fromBody + fromHead), count)) count = this.sort(count);
    return { builtAt, sources, inbox: this.newest(count, floor, wanted), notes };
  }

  private isSoundNote(bytes: Buffer, start: number, end: number): boolean {
    const high = bytes.readInt32LE(start + 4) ^ noteSum(bytes, start + EPOCH_BYTES, end);
    return high === this.epochHigh && bytes.readInt32LE(start) === this.epochLow;
  }

  private passEpoch(unpacker: Unpacker): boolean {
    for (let index = 0; index < EPOCH_BYTES; index++) {
      if (unpacker.bytes[unpacker.at++] !== this.epoch[index]) return false;
    }
    return true;
  }

  private reserve(count: number): void {
    if (count <= this.ids.length) return;
    this.ids = new BigInt64Array(count * 2);
    this.words = wordsOf(this.ids);
  }

  private ascends(start: number, end: number): boolean {
    for (let index = start; index < end; index++) if (this.rise(index - 1, index) <= 0) return false;
    return true;
  }

  /** Sorts, removes repeats and returns how many ids are left. */
  private sort(count: number): number {
    const { ids } = this;
    ids.subarray(0, count).sort();
    let kept = 1;
    for (let index = 1; index < count; index++) {
      if (this.rise(kept - 1, index) > 0) ids[kept++] = ids[index] as PostId;
    }
    return kept;
  }

  /** Positive if the id at `to` is above the one at `from`. */
  private rise(from: number, to: number): number {
    const { words } = this;
    const high = (words[to * 2 + HIGH] as number) - (words[from * 2 + HIGH] as number);
    return high || (words[to * 2 + LOW] as number) - (words[from * 2 + LOW] as number);
  }

  private newest(count: number, storedFloor: PostId, wanted: number): SortedIds {
    let start = Math.max(0, count - wanted);
    let floor = start === 0 ? BOTTOM : (this.ids[start - 1] as PostId) + 1n;
    if (floor < storedFloor) {
      floor = storedFloor;
      start = countBelow({ ids: this.ids, size: count, floor }, floor);
    }
    const size = count - start;
    const memory = Buffer.allocUnsafe(size * 8);
    const ids = new BigInt64Array(memory.buffer, memory.byteOffset, size);
    ids.set(this.ids.subarray(start, count));
    return { ids, size, floor };
  }
}

/** FNV-1a. A note is about eight bytes, and a read meets many, so a call into zlib for each would cost too much. */
function noteSum(bytes: Buffer, start: number, end: number): number {
  let sum = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) sum = Math.imul(sum ^ (bytes[at] as number), 0x01000193);
  return sum;
}

/** Leaves `start` bytes free, then writes a checksum, a length and the content. */
function sealed(start: number, maxBytes: number, write: (packer: Packer) => void): Buffer {
  const bytes = Buffer.allocUnsafe(start + SEAL_BYTES + maxBytes);
  const packer = new Packer(bytes, start + SEAL_BYTES);
  write(packer);
  bytes.writeUInt32LE(packer.at - start - SEAL_BYTES, start + 4);
  bytes.writeUInt32LE(crc32(bytes.subarray(start + 4, packer.at)), start);
  return bytes.subarray(0, packer.at);
}

function sealEnd(bytes: Buffer, start: number): number | undefined {
  if (start + SEAL_BYTES > bytes.length) return undefined;
  const end = start + SEAL_BYTES + bytes.readUInt32LE(start + 4);
  const sound = end <= bytes.length && crc32(bytes.subarray(start + 4, end)) === bytes.readUInt32LE(start);
  return sound ? end : undefined;
}
