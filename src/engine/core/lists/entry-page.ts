import { decodeCursor, encodeCursor, newerPosition } from "../../../model/cursor.js";
import { LARGEST_STRETCH, LIMITS } from "../../../model/limits.js";
import type { Range } from "../../../ports/store.js";
import { pageJson } from "../../page-json.js";
import type { Reading } from "../reads/reading.js";

/** One row of a list that is in the order things happened. With no JSON, the viewer may not see it. */
export interface Entry {
  since: number;
  json: string | undefined;
}

/** Pages followers, reactions and the like: the latest first, or, after a `newer` cursor, those that came next. */
export async function entryPage(
  reading: Reading,
  { limit = LIMITS.defaultPageItems, cursor }: { limit?: number; cursor?: string | null },
  load: (range: Range) => Promise<Entry[]>,
): Promise<string> {
  const { position } = reading;
  const place = typeof cursor === "string" ? decodeCursor(cursor, "olderEntries") : undefined;
  const forwards = place?.kind === "newer";
  const range: Range = {
    after: place && forwards ? newerPosition(place, position) : 0,
    upTo: place && !forwards ? Math.min(position, Number(place.place)) : position,
    order: forwards ? "earliest" : "latest",
    limit: limit + 1,
  };

  const items: string[] = [];
  let ended = false;
  for (let scanned = 0, bytes = 0, full = false; !ended && !full && scanned < LIMITS.scannedPosts; ) {
    const entries = await load({ ...range });
    for (const { since, json } of entries) {
      bytes += Buffer.byteLength(json ?? "");
      full = json !== undefined && (items.length === limit || bytes > LIMITS.pageBytes);
      if (full) break;
      if (json !== undefined) items.push(json);
      if (forwards) range.after = since;
      else range.upTo = since - 1;
    }
    ended = !full && entries.length < range.limit;
    scanned += entries.length;
    range.limit = Math.min(LARGEST_STRETCH, range.limit * 2);
  }
  await reading.confirm();

  const newer = encodeCursor("newer", forwards && !ended ? range.after : position);
  if (forwards) return pageJson({ items: items.reverse(), next: null, newer, more: !ended }, String);
  return pageJson({ items, next: ended ? null : encodeCursor("olderEntries", range.upTo), newer }, String);
}
