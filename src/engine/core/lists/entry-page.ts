// Lists that are in the order in which things happened: followers, reactions, notifications and the like.

import type { EncodedPage } from "../../../model/answer.js";
import type { Position } from "../../../model/change.js";
import { decodeCursor, encodeCursor, newerPosition } from "../../../model/cursor.js";
import type { PageOptions } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import type { Page } from "../../../model/types.js";
import { toUtf8 } from "../../../model/utf8.js";
import type { Range } from "../../../ports/rows.js";
import type { Reading } from "../reads/reading.js";
import { collect, listPage, type Presenter, type Walk } from "./collect.js";

/** `row` is undefined if the viewer may not see it. */
export interface Entry<Row> {
  since: Position;
  row: Row | undefined;
}

export interface EntryList<Row, Item> extends Presenter<Row, Item> {
  load(range: Range): Promise<Entry<Row>[]>;
  bytesOf(row: Row): number;
  /** The list is complete only up to here, if it trails the read. */
  position?: Position;
}

/** The latest first or, after a `newer` cursor, those that came next. */
export function entryPage<Row, Item>(
  reading: Reading,
  { limit = LIMITS.defaultPageItems, cursor }: Pick<PageOptions, "limit" | "cursor">,
  list: EntryList<Row, Item>,
): Promise<EncodedPage<Item>> {
  const { position = reading.position } = list;
  const place = typeof cursor === "string" ? decodeCursor(cursor, "olderEntries") : undefined;
  const forwards = place?.kind === "newer";
  const start = forwards
    ? newerPosition(place, position)
    : Math.min(position, Number(place?.place ?? position));
  const past = ({ since }: Entry<Row>): Position => (forwards ? since : since - 1);
  const walk: Walk<Entry<Row>, Position> = {
    async step(from, count) {
      const entries = await list.load(
        forwards
          ? { after: from, upTo: position, order: "earliest", limit: count }
          : { after: 0, upTo: from, order: "latest", limit: count },
      );
      const last = entries[count - 1];
      return { rows: entries.filter(({ row }) => row), looked: entries.length, rest: last && past(last) };
    },
    between: past,
    bytesOf: ({ row }) => list.bytesOf(row as Row),
  };

  async function choose(limit: number): Promise<Page<Row>> {
    const { rows, rest } = await collect(reading, walk, start, limit);
    const items = rows.map(({ row }) => row as Row);
    // These rows come from the store, and may be later than the read.
    await reading.confirm();
    const newer = encodeCursor("newer", (forwards ? rest : undefined) ?? position);
    if (forwards) return { items: items.reverse(), next: null, newer, more: rest !== undefined };
    return { items, next: rest === undefined ? null : encodeCursor("olderEntries", rest), newer };
  }
  return listPage(reading, limit, choose, list);
}

/** A list whose rows are JSON text as they are loaded. */
export function jsonList<Item>(load: (range: Range) => Promise<Entry<string>[]>): EntryList<string, Item> {
  return { load, bytesOf: (json) => Buffer.byteLength(json), item: (json) => toUtf8(json) };
}
