// Every list is paged by this file. A list supplies a walk over its rows; `collect` follows the walk until a page is
// full, and `listPage` serializes what was chosen. Both the work of a page and its size are bounded here, and only here.

import { setImmediate } from "node:timers/promises";
import { EncodedPage } from "../../../model/answer.js";
import { LARGEST_STEP, LIMITS } from "../../../model/limits.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { Page } from "../../../model/types.js";
import type { Utf8 } from "../../../model/utf8.js";
import { POSTS_PER_BATCH } from "../reads/admit.js";
import type { Facts } from "../reads/facts.js";
import type { Reading } from "../reads/reading.js";

/** Part of a walk: the rows that the reader gets, out of those that were looked at. */
export interface Found<Row, Place> {
  rows: Row[];
  /** Where the walk goes on. Undefined at its end. */
  rest: Place | undefined;
}

export interface Walk<Row, Place> {
  /** Looks at about `count` rows. It may stop loading once those that it has found fill a page. */
  step(from: Place, count: number): Promise<Found<Row, Place> & { looked: number }>;
  /** Where the walk goes on after a page that ends with `last`, and has no room for `next`. */
  between(last: Row, next: Row): Place;
  /** About what the row takes in a page. */
  bytesOf(row: Row): number;
}

/** Up to `limit` rows. There are fewer at the end, if they are large, or if too many had to be passed over. */
export async function collect<Row, Place>(
  reading: Reading,
  walk: Walk<Row, Place>,
  start: Place,
  limit: number,
): Promise<Found<Row, Place>> {
  const rows: Row[] = [];
  const judgedBefore = reading.bytesJudged;
  let rest: Place | undefined = start;
  for (let bytes = 0, looked = 0; rest !== undefined; ) {
    const judged = reading.bytesJudged - judgedBefore;
    if (looked >= LIMITS.scannedPosts || judged >= LIMITS.scannedBytes) break;
    // SQLite answers without leaving the event loop's turn, so a long walk has to let other requests in.
    if (looked > POSTS_PER_BATCH) await Stopwatch.across(setImmediate());
    // One extra row shows if there is a next page. Each row that was rejected adds two, as more will likely be.
    const wanted = limit + 1 - rows.length + 2 * (looked - rows.length);
    const affordable = judged === 0 ? wanted : Math.ceil(((LIMITS.scannedBytes - judged) * looked) / judged);
    const found = await walk.step(rest, Math.min(LARGEST_STEP, wanted, affordable));
    for (const row of found.rows) {
      bytes += walk.bytesOf(row);
      if (rows.length === limit || bytes > LIMITS.pageBytes)
        return { rows, rest: walk.between(rows.at(-1) as Row, row) };
      rows.push(row);
    }
    looked += Math.max(1, found.looked);
    rest = found.rest;
  }
  return { rows, rest };
}

/** The rows that were chosen for a page, and any serialized fields that the choice adds to it. */
export interface Chosen<Row> extends Page<Row> {
  fields?: Utf8 | undefined;
}

export interface Presenter<Row, Item> {
  item(row: Row, facts: Facts): Utf8<Item>;
  fields?(rows: readonly Row[], facts: Facts): Utf8;
}

/** Rows are weighed before `include` adds to them. So if the page still comes out too large, it is chosen again. */
export async function listPage<Row, Item>(
  reading: Reading,
  limit: number,
  choose: (limit: number) => Promise<Chosen<Row>>,
  presenter: Presenter<Row, Item>,
): Promise<EncodedPage<Item>> {
  const { items: rows, next, newer, more, fields: own } = await choose(limit);
  const presenting = reading.gather((facts) => {
    const items = rows.map((row) => presenter.item(row, facts));
    const added = presenter.fields?.(rows, facts);
    return new EncodedPage(
      items,
      next,
      newer,
      more,
      own && added ? (`${added},${own}` as Utf8) : own || added,
    );
  });
  const page = presenting instanceof Promise ? await presenting : presenting;
  let bytes = page.fields?.length ?? 0;
  for (const item of page.items) bytes += item.length;
  return bytes > LIMITS.pageBytes && rows.length > 1
    ? listPage(reading, rows.length >> 1, choose, presenter)
    : page;
}
