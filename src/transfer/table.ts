import { refuse } from "../model/errors.js";
import { BackslashWatch, splitEscaped } from "./backslashes.js";
import { readCell } from "./cells.js";
import { type ColumnPlan, findColumns, headingKey, type Located, toRecord } from "./columns.js";
import type { Layout } from "./layout.js";
import { type Block, looksLikeComment } from "./lines.js";
import { atLine, shown } from "./problems.js";
import { ESCAPES_HINT, type Row, readRows, widthOf } from "./rows.js";

async function* from(firstLine: number, blocks: AsyncIterable<Block>): AsyncGenerator<Block> {
  for await (const { line, lines } of blocks) {
    yield line >= firstLine ? { line, lines } : { line: firstLine, lines: lines.slice(firstLine - line) };
  }
}

function isComment({ cells, raw }: Row, { columns, headings }: Layout): boolean {
  if (!looksLikeComment(raw)) return false;
  const couldBeRow = columns.every(({ at }) => at < cells.length) && widthOf(cells) <= headings.length;
  if (couldBeRow && columns.some(({ at, field }) => at === 0 && field.type === "text")) return false;
  if (
    raw.includes("\n") ||
    (couldBeRow && /^\s*(?:[#%]|\/\/)[^\s#%]/.test(raw) && !cells[0]?.endsWith(":"))
  ) {
    refuse(
      "this could be a comment or a row. Put the first value in quotes, or a space after the comment's mark.",
    );
  }
  return true;
}

/** Files that were joined each bring their header. */
function headerTest({ headings, form, columns }: Layout, { kind }: ColumnPlan): (cells: string[]) => boolean {
  if (form === "no header") {
    return (cells) =>
      columns.every(({ at }) => Object.hasOwn(kind.fields, cells[at] ?? "")) &&
      refuse(
        "this looks like a header, in a file that is being read as having none. Put it first, and number no --columns.",
      );
  }
  const keys = headings.map(headingKey);
  const at = keys.findIndex((key) => /\p{L}/u.test(key));
  // A header of numbers could be a row.
  if (at < 0) return () => false;
  // Making the keys of every row would cost more than reading it, so one letter is tried first.
  const start = new RegExp(`^[^\\p{L}\\p{N}]*${[...(keys[at] as string)][0]}`, "iu");
  return (cells) =>
    start.test(cells[at] ?? "") && keys.every((key, place) => !key || headingKey(cells[place] ?? "") === key);
}

function checkWidth({ cells, raw }: Row, { columns, headings, form, delimiter }: Layout): void {
  const filled = widthOf(cells);
  if (filled <= headings.length && columns.every(({ at }) => at < cells.length)) return;
  const [found, fix] =
    filled > headings.length
      ? [filled, `Put quotes around a value that holds ${JSON.stringify(delimiter)}.`]
      : [cells.length, "Is it cut short?"];
  const hint = /\\|\t"/.test(raw) ? ` ${ESCAPES_HINT}` : "";
  refuse(
    `expected ${headings.length} values${form === "header" ? ", as in the header," : ""} but found ${found}. ${fix}${hint}`,
  );
}

/** CSV, TSV and edge lists. */
export async function* readTable(
  blocks: AsyncIterable<Block>,
  layout: Layout,
  reading: ColumnPlan,
): AsyncGenerator<Iterable<Located>> {
  const absent = reading.ignore.find((name) => findColumns(layout, name).length === 0);
  if (absent !== undefined) refuse(`--ignore: there is no column ${shown(String(absent))}`);
  const isHeader = headerTest(layout, reading);
  const backslashes = reading.escapes === undefined ? new BackslashWatch(layout) : undefined;

  function toLocated(row: Row): Located | undefined {
    if (widthOf(row.cells) === 0 || isComment(row, layout) || isHeader(row.cells)) return undefined;
    backslashes?.add(row);
    checkWidth(row, layout);
    return { line: row.line, record: toRecord(row.cells, layout, reading, readCell), size: row.raw.length };
  }

  function* toRecords(rows: Iterable<Row>): Generator<Located> {
    for (const row of rows) {
      const located = atLine(row.line, () => toLocated(row));
      if (located) yield located;
    }
  }

  const split = reading.escapes ? splitEscaped : undefined;
  for await (const rows of readRows(from(layout.firstLine, blocks), layout, split)) yield toRecords(rows);
  backslashes?.finish();
}
