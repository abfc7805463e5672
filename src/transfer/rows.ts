/**
 * Splits a table's lines into rows and cells. A block of lines with no quote is split directly, which is much quicker
 * than csv-parse. A quoted value may run past the end of a block, so its lines are held until it closes.
 */
import { type Options, parse } from "csv-parse/sync";
import { LIMITS } from "../model/limits.js";
import type { Block } from "./lines.js";
import { problemAt, rowTooLarge } from "./problems.js";

/** In the order that they are tried. A space stands for any run of spaces and tabs. */
export const DELIMITERS = ["\t", ",", ";", "|", " "] as const;

export interface CsvDialect {
  delimiter: (typeof DELIMITERS)[number];
  /** Whether spaces around an unquoted value are padding. */
  padded: boolean;
}

export interface Row {
  line: number;
  cells: string[];
  /** As it was written. */
  raw: string;
}

export const ESCAPES_HINT =
  "If this is a dump in which a backslash escapes, as MySQL and Postgres write them, add --escapes";
const QUOTING = `Close the quote, and write a quote inside a quoted value as two (""). ${ESCAPES_HINT}`;

function csvOptions({ delimiter, padded }: CsvDialect): Options {
  const spaced = delimiter === " ";
  return {
    delimiter: spaced ? [" ", "\t"] : delimiter,
    record_delimiter: "\n",
    trim: padded && !spaced,
    relax_column_count: true,
  };
}

function splitPlain(text: string, { delimiter, padded }: CsvDialect): string[] {
  if (delimiter === " ") return text.trim().split(/[ \t]+/);
  // Twice as quick as `split`, which leaves the compiled code for each line.
  const cells: string[] = [];
  for (let start = 0, end = 0; end >= 0; start = end + 1) {
    end = text.indexOf(delimiter, start);
    const cell = end < 0 ? text.slice(start) : text.slice(start, end);
    cells.push(padded ? cell.trim() : cell);
  }
  return cells;
}

function tidy(cells: string[], { delimiter }: CsvDialect): string[] {
  return delimiter === " " ? cells.filter(Boolean) : cells;
}

/** Undefined if its quotes break the rules. */
function splitStrictly(text: string, dialect: CsvDialect): string[] | undefined {
  try {
    return tidy(parse(text, csvOptions(dialect))[0] ?? [], dialect);
  } catch {
    return undefined;
  }
}

/** One line on its own, for working out the layout. */
export function cellsOf(text: string, delimiter: CsvDialect["delimiter"]): string[] {
  const dialect = { delimiter, padded: true };
  return (text.includes('"') && splitStrictly(text, dialect)) || splitPlain(text, dialect);
}

/** The same, without the empty cells at its end. */
export function splitLine(text: string, delimiter: CsvDialect["delimiter"]): string[] {
  const cells = cellsOf(text, delimiter);
  return cells.slice(0, widthOf(cells));
}

/** Empty cells at the end do not count. */
export function widthOf(cells: readonly string[]): number {
  return cells.findLastIndex((cell) => cell.trim() !== "") + 1;
}

/** Gives the whole rows, and returns how many lines they took. The rest is inside a quote that is still open. */
function* splitBlock({ line, lines }: Block, dialect: CsvDialect): Generator<Row, number> {
  if (!lines.some((text) => text.includes('"'))) {
    for (const [at, raw] of lines.entries()) yield { line: line + at, cells: splitPlain(raw, dialect), raw };
    return lines.length;
  }
  let sound = Number.POSITIVE_INFINITY;
  const parsed = parse(`${lines.join("\n")}\n`, {
    ...csvOptions(dialect),
    raw: true,
    // A quote in the middle of an unquoted value, as in 5" disk, is only text.
    relax_quotes: true,
    skip_records_with_error: true,
    on_skip(error) {
      if (error?.code !== "CSV_QUOTE_NOT_CLOSED") sound = Math.min(sound, Number(error?.records));
      return undefined;
    },
  }) as unknown as { record: string[]; raw: string }[];
  let taken = 0;
  for (const { record, raw } of parsed.slice(0, sound)) {
    // Relaxed, the parser also lets a later quote close one that was left open, and so swallows the rows between.
    if (record.some((cell) => cell.startsWith('"')) && !splitStrictly(raw, dialect)) {
      sound = 0;
      break;
    }
    yield { line: line + taken, cells: tidy(record, dialect), raw: raw.slice(0, -1) };
    taken += raw.split("\n").length - 1;
  }
  if (Number.isFinite(sound))
    throw problemAt(line + taken, `a quoted value does not end where its cell does. ${QUOTING}`);
  return taken;
}

/** Each inner sequence must be read to its end before the next is asked for. */
export async function* readRows(
  blocks: AsyncIterable<Block>,
  dialect: CsvDialect,
  split = splitBlock,
): AsyncGenerator<Iterable<Row>> {
  const held: Block = { line: 0, lines: [] };
  let heldBytes = 0;
  let retryAtBytes = 0;
  const bytesOf = (lines: string[]): number =>
    lines.reduce((sum, text) => sum + Buffer.byteLength(text) + 1, 0);

  function* release(): Generator<Row> {
    const taken = yield* split(held, dialect);
    held.line += taken;
    held.lines = held.lines.slice(taken);
    heldBytes = bytesOf(held.lines);
    if (heldBytes > LIMITS.requestBytes) throw rowTooLarge(held.line, "Is a quote left open?");
    // An open row is parsed afresh each time, so it waits until it has grown fourfold, which keeps the total linear.
    retryAtBytes = Math.min(heldBytes * 4, LIMITS.requestBytes);
  }

  for await (const { line, lines } of blocks) {
    if (held.lines.length === 0) held.line = line;
    else heldBytes += bytesOf(lines);
    held.lines = held.lines.concat(lines);
    if (heldBytes >= retryAtBytes) yield release();
  }
  yield release();
  if (held.lines.length > 0) throw problemAt(held.line, `a quote is opened and never closed. ${QUOTING}`);
}
