/**
 * Works out from a table's first lines where its rows start and what their columns mean, or refuses to guess. Each of
 * those lines is tried as a header with each delimiter, and the first that names every required field wins. With none,
 * the columns are read by their positions (headerless.ts).
 */

import { refuse } from "../model/errors.js";
import { explainMissing, refuseFlagsAsNames } from "./advice.js";
import {
  type Column,
  type ColumnPlan,
  type Heads,
  matchHeadings,
  missingFields,
  type Sheet,
  sheetOf,
} from "./columns.js";
import { sheetByPosition } from "./headerless.js";
import { isBlank, looksLikeComment } from "./lines.js";
import { atLine, problemAt } from "./problems.js";
import { type CsvDialect, DELIMITERS, splitLine } from "./rows.js";
import { type Line, sampleOf } from "./sample.js";

export interface Layout extends CsvDialect, Sheet {
  /** The line at which the rows start. */
  firstLine: number;
}

/** A line, read as a header. */
interface Candidate extends Line, Heads {
  delimiter: CsvDialect["delimiter"];
  columns: Column[];
}

/** How many lines of titles may come before a header. */
const TITLE_LINES = 20;
const LONGEST_HEADER = 64 * 1024;

/** A title has words in a cell, or too few cells to be a row. */
function isTitle(cells: string[], needed: number): boolean {
  return cells.filter(Boolean).length < Math.max(needed, 2) || cells.some((cell) => /\p{L}[\s:]/u.test(cell));
}

function asHeader(
  { line, text }: Line,
  delimiter: CsvDialect["delimiter"],
  rows: Line[],
  reading: ColumnPlan,
): Candidate[] {
  const commented = looksLikeComment(text);
  const cells = splitLine(commented ? text.replace(/^\s*[#%/]+ */, "") : text, delimiter);
  if (cells.length === 1 && (delimiter !== "," || /[\t;|]/.test(text))) return [];
  // A row can hold a field's name too, as a type of "User" does.
  if (line > (rows[0]?.line ?? line) && cells.some((cell) => /^\d[\d\s:.-]*$/.test(cell))) return [];
  const below = rows.find((row) => row.line > line)?.text;
  if (delimiter === " " && /[,;|]/.test(text + (below?.replace(/".*"/, "") ?? ""))) return [];
  const belowWidth = below === undefined ? cells.length : splitLine(below, delimiter).length;
  // Prose can hold a field's name too, so a comment or a line of words must be no wider than the row below it.
  if ((commented || delimiter === " ") && cells.length > belowWidth) return [];
  const headings = commented ? Array.from({ length: belowWidth }, (_, at) => cells[at] ?? "") : cells;
  const columns = atLine(line, () => matchHeadings({ headings, form: "header" }, reading));
  return [{ line, text, delimiter, headings, form: "header", columns }];
}

/** Each way to read one of the first lines as a header, the likeliest first. */
function* candidatesIn(lines: Line[], rows: Line[], reading: ColumnPlan): Generator<Candidate> {
  const comments = lines.filter(({ line }) => line < (rows[0]?.line ?? Number.POSITIVE_INFINITY));
  for (const line of [...rows.slice(0, TITLE_LINES), ...comments.slice(-TITLE_LINES).reverse()]) {
    if (line.text.length > LONGEST_HEADER) continue;
    for (const delimiter of DELIMITERS) yield* asHeader(line, delimiter, rows, reading);
  }
}

function layoutUnder(header: Candidate, rows: Line[], reading: ColumnPlan): Layout {
  const { line, text, delimiter, headings, form, columns } = header;
  const width = headings.length;
  const stray = rows.find((row) => {
    const cells = row.line < line ? splitLine(row.text, delimiter) : [];
    return cells.length === width && !isTitle(cells, width);
  });
  if (stray) {
    throw problemAt(
      stray.line,
      `this looks like a row, yet line ${line} looks like the header. Put the header first, or start a title with "# ".`,
    );
  }
  const below = rows.filter((row) => row.line > line).map((row) => splitLine(row.text, delimiter));
  return atLine(line, () => {
    if (missingFields(columns, reading).length > 0) refuse(explainMissing(header, columns, below, reading));
    const sheet = sheetOf({ headings, form }, columns, reading);
    refuseFlagsAsNames(sheet, below, reading);
    const hasText = columns.some(({ field }) => field.type === "text");
    const padded = !hasText || text.includes(`${delimiter} `) || text.includes(` ${delimiter}`);
    return { ...sheet, delimiter, padded, firstLine: line + 1 };
  });
}

export function detectLayout(start: readonly string[], reading: ColumnPlan): Layout {
  const lines = start.map((text, at) => ({ line: at + 1, text })).filter(({ text }) => !isBlank(text));
  const rows = lines.filter(({ text }) => !looksLikeComment(text));
  const choices = Object.values(reading.choices).filter((choice) => choice !== "");
  const numbered = choices.some((choice) => typeof choice === "number");
  let nearest: Candidate | undefined;
  for (const candidate of numbered || reading.header === false ? [] : candidatesIn(lines, rows, reading)) {
    const { columns } = candidate;
    if (columns.length > 0 && missingFields(columns, reading).length === 0)
      return layoutUnder(candidate, rows, reading);
    if (columns.length > (nearest?.columns.length ?? 0) && !looksLikeComment(candidate.text))
      nearest = candidate;
  }
  if (rows.length === 0) throw problemAt(1, "the input has no header and no rows. Check what produced it.");
  const headed = reading.header ?? (choices.length > 0 && !numbered);
  // In an edge list, one known heading may be no more than an account's name.
  if (nearest && (headed || !reading.kind.edgeList)) return layoutUnder(nearest, rows, reading);
  const sample = sampleOf(rows, headed || !numbered);
  const { line, delimiter, first } = sample;
  if (headed) {
    const heads = { headings: first, form: "header" } as const;
    const { text } = rows.find((row) => row.line === line) as Line;
    const columns = atLine(line, () => matchHeadings(heads, reading));
    return layoutUnder({ ...heads, line, text, delimiter, columns }, rows, reading);
  }
  const sheet = atLine(line, () => sheetByPosition(sample, reading));
  const padded = sheet.columns.every(({ field }) => field.type !== "text");
  // From line 1, so that a first row which looks like a comment is questioned like any other.
  return { ...sheet, delimiter, padded, firstLine: sample.titled ? line : 1 };
}
