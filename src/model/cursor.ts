import type { Position } from "./change.js";
import { FanlineError } from "./errors.js";
import { firstIdAt, type PostId, sequenceOf, TOP, timeOf } from "./post-id.js";
import { TIMELINE_LIMITS } from "./timeline.js";

// A cursor is a place and nothing else: it grants no access, and outlives restarts and deletes.
const PREFIXES = { olderPosts: "p", olderEntries: "a", newer: "n" } as const;

export type CursorKind = keyof typeof PREFIXES;

export interface Cursor {
  kind: CursorKind;
  place: bigint;
}

const PLACE_DIGITS = 16;
const CURSOR = /^(.[0-9a-f]{16}|n[0-9a-f]{50})$/;

const hex = (value: bigint | number, digits: number): string => value.toString(16).padStart(digits, "0");

function notACursor(): FanlineError {
  return new FanlineError("invalid_cursor", "cursor is not a `next` or `newer` from this kind of page");
}

/** Fixed in width, so that a cursor that was cut short is noticed. */
export function encodeCursor(kind: CursorKind, place: bigint | number): string {
  return PREFIXES[kind] + hex(place, PLACE_DIGITS);
}

/**
 * One change can be many events of a live stream. The cursor of such an event is a `newer` from before the change,
 * followed by a step, which pages ignore. Steps compare as text in the order of their three parts.
 */
export function stepOf(level: number, post: PostId, order: number): string {
  return hex(level, 2) + hex(post, PLACE_DIGITS) + hex(order, PLACE_DIGITS);
}

/** Empty if this `newer` cursor has none. */
export function stepIn(cursor: string): string {
  return cursor.slice(1 + PLACE_DIGITS);
}

/** Accepts a `newer` cursor, or the kind of `next` cursor that this list issues. */
export function decodeCursor(text: string, older: CursorKind): Cursor {
  const kind = text[0] === PREFIXES.newer ? "newer" : older;
  if (text[0] === PREFIXES[kind] && CURSOR.test(text)) {
    const place = BigInt(`0x${text.slice(1, 1 + PLACE_DIGITS)}`);
    if (place <= (kind === "olderPosts" ? TOP : Number.MAX_SAFE_INTEGER)) return { kind, place };
  }
  throw notACursor();
}

/** The log position in a `newer` cursor, which cannot be later than the reader's own. */
export function newerPosition(cursor: Cursor, position: Position): number {
  if (cursor.place <= position) return Number(cursor.place);
  throw new FanlineError(
    "invalid_cursor",
    "cursor is ahead of this database, which may have been restored; load the first page again",
  );
}

/** A place in a timeline. Posts at or above `below` have been shown and older ones have not, except for `ids`. */
export interface Bookmark {
  below: PostId;
  /** At or above `below`: ranked posts that are still to be shown, in order. Under it: posts that a story has shown. */
  ids: readonly PostId[];
}

// In base64url: the place, the count, the earliest time, and two widths. Then for each id its time since the earliest
// and its number within that millisecond, in those widths. That is about 4 bytes an id, and at most 9.
const BOOKMARK_PREFIX = "b";
const AT = { count: 8, earliestMs: 10, timeBytes: 16, sequenceBytes: 17, ids: 18 } as const;
const TIME_BYTES = 6;
const SEQUENCE_BYTES = 3;

function bytesFor(value: number): number {
  return value === 0 ? 0 : 1 + bytesFor(Math.floor(value / 256));
}

/** With no exceptions, a bookmark is a plain `next` cursor. */
export function encodeBookmark({ below, ids }: Bookmark): string {
  if (ids.length === 0) return encodeCursor("olderPosts", below);
  let [earliest, latest, largestSequence] = [TOP, 0n, 0];
  for (const id of ids) {
    if (id < earliest) earliest = id;
    if (id > latest) latest = id;
    largestSequence = Math.max(largestSequence, sequenceOf(id));
  }
  const earliestMs = timeOf(earliest);
  const [timeBytes, sequenceBytes] = [bytesFor(timeOf(latest) - earliestMs), bytesFor(largestSequence)];
  const bytes = Buffer.allocUnsafe(AT.ids + ids.length * (timeBytes + sequenceBytes));
  bytes.writeBigUInt64BE(below);
  bytes.writeUInt16BE(ids.length, AT.count);
  bytes.writeUIntBE(earliestMs, AT.earliestMs, TIME_BYTES);
  bytes[AT.timeBytes] = timeBytes;
  bytes[AT.sequenceBytes] = sequenceBytes;
  let offset: number = AT.ids;
  for (const id of ids) {
    if (timeBytes) offset = bytes.writeUIntBE(timeOf(id) - earliestMs, offset, timeBytes);
    if (sequenceBytes) offset = bytes.writeUIntBE(sequenceOf(id), offset, sequenceBytes);
  }
  return BOOKMARK_PREFIX + bytes.toString("base64url");
}

function unpackBookmark(bytes: Buffer): Bookmark | undefined {
  if (bytes.length < AT.ids) return undefined;
  const count = bytes.readUInt16BE(AT.count);
  const [timeBytes, sequenceBytes] = [bytes.readUInt8(AT.timeBytes), bytes.readUInt8(AT.sequenceBytes)];
  const idBytes = timeBytes + sequenceBytes;
  if (count > TIMELINE_LIMITS.cursorIds || timeBytes > TIME_BYTES || sequenceBytes > SEQUENCE_BYTES)
    return undefined;
  if (bytes.length !== AT.ids + count * idBytes) return undefined;
  const read = (offset: number, width: number): number => (width ? bytes.readUIntBE(offset, width) : 0);
  const earliestMs = read(AT.earliestMs, TIME_BYTES);
  const ids = Array.from({ length: count }, (_, at) => {
    const offset = AT.ids + at * idBytes;
    return firstIdAt(earliestMs + read(offset, timeBytes)) + BigInt(read(offset + timeBytes, sequenceBytes));
  });
  const below = bytes.readBigUInt64BE();
  return below <= TOP && ids.every((id) => id < TOP) && new Set(ids).size === count
    ? { below, ids }
    : undefined;
}

/** Undefined for a cursor of another kind. Only the very text that `encodeBookmark` gives is accepted. */
export function decodeBookmark(text: string): Bookmark | undefined {
  if (text[0] !== BOOKMARK_PREFIX) return undefined;
  const bookmark = unpackBookmark(Buffer.from(text.slice(1), "base64url"));
  if (!bookmark || encodeBookmark(bookmark) !== text) throw notACursor();
  return bookmark;
}
