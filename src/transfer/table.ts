import { readCell } from "./cells.js";
import { columnsHint, headingKey, type Located, type Reading, requiredFields, toRecord } from "./columns.js";
import type { Layout } from "./layout.js";
import { type Block, looksLikeComment } from "./lines.js";
import { locate, refuse } from "./problems.js";
import { type Row, readRows, widthOf } from "./rows.js";

/** A weight or a time: what the further columns of an edge list hold. */
const MEASURE = /^(?:[-+]?\.?\d[\d\s.,:/TZeE+-]*(?:UTC)?|\{\})?$/;

async function* from(firstLine: number, blocks: AsyncIterable<Block>): AsyncGenerator<Block> {
  for await (const { line, lines } of blocks) {
    yield line >= firstLine ? { line, lines } : { line: firstLine, lines: lines.slice(firstLine - line) };
  }
}

function isComment({ cells, raw }: Row, { columns, width }: Layout): boolean {
  if (!looksLikeComment(raw)) return false;
  const couldBeRow = columns.every(({ at }) => at < cells.length) && widthOf(cells) <= width;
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
function isHeaderAgain({ cells }: Row, { header, columns }: Layout, reading: Reading): boolean {
  if (header) return header.every((key, at) => headingKey(cells[at] ?? "") === key);
  if (columns.every(({ at }) => Object.hasOwn(reading.kind.fields, cells[at] ?? ""))) {
    refuse(
      "this looks like a header, in a file that is being read as having none. Put it first, and number no --columns.",
    );
  }
  return false;
}

function checkShape(
  { cells }: Row,
  { columns, width, assumed, header, delimiter }: Layout,
  reading: Reading,
): void {
  const filled = widthOf(cells);
  if (filled > width || columns.some(({ at }) => at >= cells.length)) {
    const fix =
      filled > width
        ? `Put quotes around a value that holds ${JSON.stringify(delimiter)}.`
        : "Is it cut short?";
    const found = filled > width ? filled : cells.length;
    refuse(`expected ${width} values${header ? ", as in the header," : ""} but found ${found}. ${fix}`);
  }
  if (
    assumed &&
    filled > columns.length &&
    !cells.slice(columns.length).every((cell) => MEASURE.test(cell))
  ) {
    const fields = requiredFields(reading.kind);
    refuse(
      `with ${filled} values and no header, it is not clear which are the ${fields.join(" and ")}. ` +
        `Quote names that hold spaces, add a header, or use ${columnsHint(fields, (at) => at + 1)}`,
    );
  }
}

function* toRecords(rows: Iterable<Row>, layout: Layout, reading: Reading): Generator<Located> {
  for (const row of rows) {
    let record: Located["record"];
    try {
      if (widthOf(row.cells) === 0 || isComment(row, layout) || isHeaderAgain(row, layout, reading)) continue;
      checkShape(row, layout, reading);
      record = toRecord(reading.kind, layout.columns, row.cells, readCell);
    } catch (error) {
      throw locate(error, row.line);
    }
    yield { line: row.line, record, size: row.raw.length };
  }
}

/** CSV, TSV and edge lists. */
export async function* readTable(
  blocks: AsyncIterable<Block>,
  layout: Layout,
  reading: Reading,
): AsyncGenerator<Iterable<Located>> {
  for await (const rows of readRows(from(layout.firstLine, blocks), layout))
    yield toRecords(rows, layout, reading);
}
