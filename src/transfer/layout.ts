import {
  type Column,
  columnsHint,
  extraHeadings,
  headingKey,
  ignoring,
  matchHeadings,
  missingFields,
  type Reading,
  requiredFields,
} from "./columns.js";
import type { Field } from "./kinds.js";
import { isBlank, looksLikeComment } from "./lines.js";
import { locate, problemAt, shown } from "./problems.js";
import { DELIMITERS, type Dialect, splitLine } from "./rows.js";

export interface Layout extends Dialect {
  columns: Column[];
  /** How many cells a row has. */
  width: number;
  /** The line at which the rows start. */
  firstLine: number;
  /** The header's keys, if there is one. */
  header?: string[];
  /** Whether the meaning of the columns is only a convention, which each row must then bear out. */
  assumed?: boolean;
}

interface Line {
  line: number;
  text: string;
}

/** How many lines of titles may come before a header. */
const TITLE_LINES = 20;
const LONGEST_HEADER = 64 * 1024;
const SERIAL = /^(?:\d+|[\da-f]{8}-[\da-f-]{27})$/i;
const HEADING_WORD =
  /^(?:(?:follow|user|account|node|vertex|member|person|friend|source|target)(?:e[erd]|ing|s)?(?:id|name)?[ab]?|id|name|from|to|src|dst|who|whom|fan|idol|left|right|head|tail|subject|object|parent|child|sender|receiver|recipient)$/;

function isCommentedHeader({ line, text }: Line, rows: Line[]): boolean {
  return looksLikeComment(text) && line < (rows[0]?.line ?? Number.POSITIVE_INFINITY);
}

/** A title has words in a cell, or too few cells to be a row. */
function isTitle(cells: string[], needed: number): boolean {
  return cells.filter(Boolean).length < Math.max(needed, 2) || cells.some((cell) => /\p{L}[\s:]/u.test(cell));
}

function asHeader(
  { line, text }: Line,
  delimiter: Dialect["delimiter"],
  rows: Line[],
  reading: Reading,
): Layout | undefined {
  const commented = looksLikeComment(text);
  const headings = splitLine(commented ? text.replace(/^\s*[#%/]+ */, "") : text, delimiter);
  if (headings.length === 1 && (delimiter !== "," || /[\t;|]/.test(text))) return undefined;
  const below = rows.find((row) => row.line > line)?.text;
  if (delimiter === " " && /[,;|]/.test(text + (below?.replace(/".*"/, "") ?? ""))) return undefined;
  const belowWidth = below === undefined ? headings.length : splitLine(below, delimiter).length;
  // Prose can hold a field's name too, so a comment or a line of words must be no wider than the row below it.
  if ((commented || delimiter === " ") && headings.length > belowWidth) return undefined;
  const columns = matchHeadings(headings, reading);
  if (missingFields(columns, reading).length > 0) return undefined;
  const extras = extraHeadings(headings, columns, reading);
  if (extras.length > 0) reading.onNotice(ignoring(extras));
  const hasText = columns.some(({ field }) => field.type === "text");
  const padded = !hasText || text.includes(`${delimiter} `) || text.includes(` ${delimiter}`);
  return {
    delimiter,
    padded,
    columns,
    width: commented ? belowWidth : headings.length,
    firstLine: line + 1,
    header: headings.map(headingKey),
  };
}

function findHeader(lines: Line[], rows: Line[], reading: Reading): Layout | undefined {
  const comments = lines
    .filter((line) => isCommentedHeader(line, rows))
    .slice(-TITLE_LINES)
    .reverse();
  const candidates = [...rows.slice(0, TITLE_LINES), ...comments].filter(
    ({ text }) => text.length <= LONGEST_HEADER,
  );
  for (const candidate of candidates) {
    for (const delimiter of DELIMITERS) {
      let layout: Layout | undefined;
      try {
        layout = asHeader(candidate, delimiter, rows, reading);
      } catch (error) {
        throw locate(error, candidate.line);
      }
      if (!layout) continue;
      const { width } = layout;
      const stray = rows.find(({ line, text }) => {
        const cells = line < candidate.line ? splitLine(text, delimiter) : [];
        return cells.length === width && !isTitle(cells, width);
      });
      if (!stray) return layout;
      throw problemAt(
        stray.line,
        `this looks like a row, yet line ${candidate.line} looks like the header. Put the header first, or start a title with "# ".`,
      );
    }
  }
  return undefined;
}

/** The first that splits most rows. */
function delimiterOf(rows: Line[]): Dialect["delimiter"] {
  const splits = (delimiter: Dialect["delimiter"]): number =>
    rows.filter(({ text }) => text.includes(delimiter) && splitLine(text, delimiter).length > 1).length;
  // An even mix of tabs and spaces is left to the space, which stands for both.
  return (
    DELIMITERS.find((delimiter) => splits(delimiter) * 2 >= rows.length + Number(delimiter === "\t")) ?? ","
  );
}

function byPosition(rows: Line[], positions: [string, number][], reading: Reading): Layout {
  const delimiter = delimiterOf(rows);
  const columns = positions.map(([name, at]) => ({ name, at, field: reading.kind.fields[name] as Field }));
  const { line, text } = rows[0] as Line;
  const missing = missingFields(columns, reading);
  if (missing.length > 0)
    throw problemAt(line, `--columns must also give the number of ${missing.join(" and ")}`);
  const width = Math.max(splitLine(text, delimiter).length, ...columns.map(({ at }) => at + 1));
  const padded = columns.every(({ field }) => field.type !== "text");
  // From line 1, so that a first row which looks like a comment is questioned like any other.
  return { delimiter, padded, columns, width, firstLine: 1 };
}

/** Whether an edge list's first row is more likely a header in words that Fanline does not know. */
function looksLikeHeader(first: string[], rest: string[][]): boolean {
  const pair = first.slice(0, 2);
  const others = rest.flatMap((cells) => cells.slice(0, 2));
  if (pair.some((cell) => others.includes(cell))) return false;
  if (pair.some((cell) => /^follow(er|ee|ed|ing|s)(id)?$/.test(headingKey(cell)))) return true;
  if (pair.every((cell) => HEADING_WORD.test(headingKey(cell)) || /[_ ]id$/i.test(cell))) return true;
  return (
    others.length > 0 && others.every((cell) => SERIAL.test(cell)) && !pair.some((cell) => SERIAL.test(cell))
  );
}

/** With no header to mark their end, titles are told from broken rows by their words, and by what comes after them. */
function countTitles(rows: Line[], split: string[][]): number {
  const width = split.at(-1)?.length;
  const count = split.findIndex((cells, at) => {
    const { text } = rows[at] as Line;
    return cells.length === width || !/\p{L}[ :]/u.test(text) || /follow(er|ee)\b/i.test(text);
  });
  if (count < 1) return 0;
  const setApart = (rows[count] as Line).line > (rows[count - 1] as Line).line + 1;
  const numbered = split.slice(count).every(([first = ""]) => SERIAL.test(first));
  const sentences = split.slice(0, count).every((cells) => cells.length === 1 && / \S+ /.test(cells.join()));
  return setApart || numbered || sentences ? count : 0;
}

function edgeList(rows: Line[], reading: Reading): Layout {
  const fields = requiredFields(reading.kind);
  const delimiter = delimiterOf(rows);
  const split = rows.map(({ text }) => splitLine(text, delimiter));
  const titles = countTitles(rows, split);
  const [first = [], ...rest] = split.slice(titles);
  const { line } = rows[titles] as Line;
  if (first.length < fields.length) {
    throw problemAt(
      line,
      `expected the ${fields.join(" and the ")}, but found one value. If this is a title, start it with "# ".`,
    );
  }
  if (looksLikeHeader(first, rest)) {
    throw problemAt(
      line,
      `${first.slice(0, 2).map(shown).join(" and ")} look like headings, but do not say which is the ${fields[0]}. ` +
        `Name them with ${columnsHint(fields)}, or, if this is a row, use ${columnsHint(fields, (at) => at + 1)}`,
    );
  }
  const layout = byPosition(
    rows.slice(titles),
    fields.map((name, at) => [name, at]),
    reading,
  );
  reading.onNotice(
    `No header: taking column 1 as the ${fields[0]} and column 2 as the ${fields[1]}, from line ${line}.`,
  );
  return { ...layout, assumed: true, firstLine: titles > 0 ? line : 1 };
}

/** Works out from a table's first lines where its rows start and what their columns mean, or refuses to guess. */
export function detectLayout(start: readonly string[], reading: Reading): Layout {
  const lines = start.map((text, at) => ({ line: at + 1, text })).filter(({ text }) => !isBlank(text));
  const rows = lines.filter(({ text }) => !looksLikeComment(text));
  const positions = Object.entries(reading.choices).flatMap(([name, column]): [string, number][] =>
    typeof column === "number" ? [[name, column - 1]] : [],
  );
  const layout = positions.length > 0 ? undefined : findHeader(lines, rows, reading);
  if (layout) return layout;
  if (rows.length === 0) throw problemAt(1, "the input has no header and no rows. Check what produced it.");
  if (positions.length > 0) return byPosition(rows, positions, reading);
  if (reading.kind.edgeList && Object.keys(reading.choices).length === 0) return edgeList(rows, reading);
  const wanted = missingFields([], reading);
  throw problemAt(
    (rows[0] as Line).line,
    `there is no header with a column for ${wanted.join(" and ")}. Add one, or use ${columnsHint(wanted)} ` +
      `(or, with no header, ${columnsHint(wanted, (at) => at + 1)})`,
  );
}
