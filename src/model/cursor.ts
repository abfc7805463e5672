import { FanlineError } from "./errors.js";
import { TOP } from "./post-id.js";

// A cursor is a place and nothing else: it grants no access, and outlives restarts and deletes.
const PREFIXES = { olderPosts: "p", olderEntries: "a", newer: "n" } as const;

export type CursorKind = keyof typeof PREFIXES;

export interface Cursor {
  kind: CursorKind;
  place: bigint;
}

/** Fixed in width, so that a cursor that was cut short is noticed. */
export function encodeCursor(kind: CursorKind, place: bigint | number): string {
  return PREFIXES[kind] + place.toString(16).padStart(16, "0");
}

/** Accepts a `newer` cursor, or the kind of `next` cursor that this list issues. */
export function decodeCursor(text: string, older: CursorKind): Cursor {
  const kind = text[0] === PREFIXES.newer ? "newer" : older;
  if (text[0] === PREFIXES[kind] && /^.[0-9a-f]{16}$/.test(text)) {
    const place = BigInt(`0x${text.slice(1)}`);
    if (place <= (kind === "olderPosts" ? TOP : Number.MAX_SAFE_INTEGER)) return { kind, place };
  }
  throw new FanlineError("invalid_cursor", "cursor is not a `next` or `newer` from this kind of page");
}

/** The log position in a `newer` cursor, which cannot be later than the reader's own. */
export function newerPosition(cursor: Cursor, position: number): number {
  if (cursor.place <= position) return Number(cursor.place);
  throw new FanlineError(
    "invalid_cursor",
    "cursor is ahead of this database, which may have been restored; load the first page again",
  );
}
