/**
 * Tells whether a table's first row is data, where no heading in it is known. It is data if it shares a name or a
 * shape of value with the rows below. It is a header if it has words above numbers or times, or names that are made
 * unlike all the others. In doubt it counts as a header, since that ends in a question and not in a false row.
 */
import { type ColumnPlan, checkColumnCount, headingKey, namesRequiredField } from "./columns.js";
import { atLine } from "./problems.js";
import { type CsvDialect, cellsOf, DELIMITERS, splitLine } from "./rows.js";
import { isWordy, shapeOf } from "./shapes.js";

export interface Line {
  line: number;
  text: string;
}

/** The first rows of a table whose header, if it has one, is not known. */
export interface Sample {
  delimiter: CsvDialect["delimiter"];
  /** Of the first row below any titles. */
  line: number;
  titled: boolean;
  first: string[];
  /** Of the first row, counting empty cells at its end. */
  width: number;
  rest: string[][];
}

/** Values cannot tell `user,friend` from `ann,bob`. */
const HEADING_WORD =
  /^(?:(?:follow|user|account|node|vertex|member|person|friend|source|target)(?:e[erd]|ing|s)?(?:id|name)?[ab]?|id|name|from|to|who|whom|fan|idol|left|right|head|tail|subject|object|parent|child|sender|receiver|recipient)$/;

/** The first that splits most rows. */
function delimiterOf(rows: Line[]): CsvDialect["delimiter"] {
  const splits = (delimiter: CsvDialect["delimiter"]): number =>
    rows.filter(({ text }) => text.includes(delimiter) && splitLine(text, delimiter).length > 1).length;
  // An even mix of tabs and spaces is left to the space, which stands for both.
  return (
    DELIMITERS.find((delimiter) => splits(delimiter) * 2 >= rows.length + Number(delimiter === "\t")) ?? ","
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
  const titles = split.slice(0, count);
  const numbered =
    split.slice(count).every(([first = ""]) => !isWordy(shapeOf(first))) &&
    titles.every((cells) => cells.length < (width ?? 0) || cells.every((cell) => !cell.includes(" ")));
  const sentences = titles.every((cells) => cells.length === 1 && / \S+ /.test(cells.join()));
  return setApart || numbered || sentences ? count : 0;
}

export function sampleOf(rows: Line[], skipTitles: boolean): Sample {
  const delimiter = delimiterOf(rows);
  const split = rows.map(({ text }) => splitLine(text, delimiter));
  const titles = skipTitles ? countTitles(rows, split) : 0;
  const [first = [], ...rest] = split.slice(titles);
  const { line, text } = rows[titles] as Line;
  atLine(line, () => checkColumnCount(first.length));
  return { delimiter, line, titled: titles > 0, first, width: cellsOf(text, delimiter).length, rest };
}

/** A value's shape, and for words also the kinds of character that they are made of. */
function makeOf(text: string): string {
  const shape = shapeOf(text);
  return isWordy(shape)
    ? [/\p{Lu}/u, /\p{Ll}/u, /\d/, /\s/, /_/, /^.$/u].map((kind) => +kind.test(text)).join("")
    : shape;
}

function wordsIn(text: string): string[] {
  return text.split(/[\s_.:-]+|(?<=\p{Ll})(?=\p{Lu})/u).map(headingKey);
}

function hasHeadingWord(text: string): boolean {
  return wordsIn(text).some((word) => HEADING_WORD.test(word));
}

/** Whether nearly every row shares a name with another, so that one which does not stands out. */
function areConnected(names: string[][]): boolean {
  const counts = new Map<string, number>();
  for (const name of names.flat()) counts.set(name, (counts.get(name) ?? 0) + 1);
  const loners = names.filter((row) => row.every((name) => counts.get(name) === 1));
  return loners.length * 20 <= names.length;
}

/** A data frame numbers its columns from 0, and leaves its index without a heading. */
function isFrameHeader(first: string[], rest: string[][]): boolean {
  if (rest.length === 0) return false;
  if (first[0] === "") return rest.every(([index = ""]) => /^\d+$/.test(index));
  const isSmall = (cell: string): boolean => /^\d$/.test(cell) && Number(cell) <= first.length;
  return first.length > 1 && first.every((cell, at) => cell === String(at)) && !rest.flat().some(isSmall);
}

/** Whether the first row looks like those below it. `places` are the columns that would be read as names. */
export function startsWithRow(sample: Sample, places: readonly number[], { kind }: ColumnPlan): boolean {
  const { first } = sample;
  // Files that were joined repeat their header.
  const rest = sample.rest.filter((cells) => cells.join() !== first.join());
  if (isFrameHeader(first, rest)) return false;
  const pick = (cells: string[]): string[] => places.map((at) => cells[at] ?? "");
  const [names, below] = [pick(first), rest.map(pick)];
  const shapes = first.map(shapeOf);
  const shapesBelow = first.map((_, at) =>
    rest.map((cells) => shapeOf(cells[at] ?? "")).filter((shape): boolean => shape !== "empty"),
  );
  const wordy = shapes.every((shape) => isWordy(shape) || shape === "empty");
  const overValues = shapesBelow.flatMap((column, at) =>
    wordy && shapes[at] !== "empty" && column.length > 0 && !column.some(isWordy) ? at : [],
  );
  if (overValues.some((at) => !places.includes(at))) return false;
  if (below.some((row) => row.some((name) => name !== "" && first.includes(name)))) return true;
  if (overValues.length > 0) return false;
  if (shapes.some((shape, at) => !isWordy(shape) && shapesBelow[at]?.includes(shape))) return true;
  if (names.some((name) => namesRequiredField(name, kind))) return false;
  const [worded, wordedBelow] = [names.filter(hasHeadingWord), below.flat().some(hasHeadingWord)];
  if (!wordedBelow && (worded.length === names.length || worded.some((name) => wordsIn(name).length > 1)))
    return false;
  const makes = new Set(below.flat().map(makeOf));
  return (
    rest.length === 0 ||
    (names.some((name) => makes.has(makeOf(name))) &&
      !(places.length > 1 && kind.edgeList && areConnected(below)))
  );
}
