/**
 * Reads a table with no known header: by the numbers that the caller gave, or else as an edge list, in which column 1
 * acts on column 2. That is only a convention, so it is refused where the first row is unlike the others, or where the
 * values would bear another reading.
 */

import { refuse } from "../model/errors.js";
import { adviseColumns, explainMissing, nameColumns, profileOf, refuseFlagsAsNames } from "./advice.js";
import {
  type ColumnPlan,
  matchHeadings,
  missingFields,
  requiredFields,
  type Sheet,
  sheetOf,
} from "./columns.js";
import { shown } from "./problems.js";
import { type Sample, startsWithRow } from "./sample.js";

/** From this many rows, it is no accident that a column never repeats. */
const MANY_ROWS = 20;

function numbersIn(rows: string[][], at: number): number[] {
  const cells = rows.map((row) => row[at] ?? "");
  return cells.every((cell) => /^\d+$/.test(cell)) ? cells.map(Number) : [];
}

function couldBeRowIds(rows: string[][]): boolean {
  const ids = numbersIn(rows, 0);
  const steps = new Set(ids.slice(1).map((id, at) => id > (ids[at] as number)));
  return new Set(ids).size === rows.length && (steps.size <= 1 || ids.length >= MANY_ROWS);
}

/** Whether two columns hold numbers of about one size, as two columns of accounts would, and a weight or a time would not. */
function areAlike(rows: string[][], ...places: number[]): boolean {
  const [one, other] = places.map((at) => numbersIn(rows, at).sort((a, b) => a - b)[rows.length >> 1]);
  return one !== undefined && other !== undefined && Math.abs(Math.log10((one + 1) / (other + 1))) < 2;
}

function checkEdgeList(sheet: Sheet, rows: string[][], reading: ColumnPlan): void {
  const fields = requiredFields(reading);
  const width = sheet.headings.length;
  const [usual, shifted] = [0, 1].map((from) => fields.map((_, at) => from + at)) as [number[], number[]];
  const profiles = sheet.headings.map((_, at) => profileOf(rows, at));
  const numeric = profiles.map((profile) => profile.count("integer") > 0);
  const moreNames = profiles
    .slice(fields.length)
    .some((profile) => profile.count("word", "token", "address", "prose") > 0);
  const unlike =
    fields.length === 2 &&
    rows.length > 1 &&
    numeric[0] !== numeric[1] &&
    usual.some((at) => profiles[at]?.holdsOnly("integer"));
  const afterId =
    width > fields.length && couldBeRowIds(rows) && (fields.length === 1 ? numeric[1] : areAlike(rows, 1, 2));
  if (!moreNames && !unlike && !afterId) return;
  const names = nameColumns(sheet, rows);
  const ragged = rows.some((row) => row.length !== width) && moreNames;
  const ways = ragged
    ? ["Quote names that hold spaces, or add a header"]
    : [shifted, usual]
        .filter((places) => places.every((at) => names.includes(at)))
        .map((places) => adviseColumns(sheet, fields, places));
  const why = afterId ? ": column 1 may be the id of the row" : "";
  refuse(
    `with ${width} values and no header, it is not clear which are the ${fields.join(" and ")}${why}. ${ways.join(". ") || "Add a header"}.`,
  );
}

function refuseHeader({ first, rest }: Sample, numbered: boolean, reading: ColumnPlan): never {
  const heads = { headings: first, form: "header" } as const;
  const columns = matchHeadings(heads, reading);
  if (numbered) refuseFlagsAsNames(sheetOf(heads, columns, reading), rest, reading);
  const advice = numbered
    ? "numbers in --columns mean that there is no header. To skip this line, add --header"
    : explainMissing(heads, columns, rest, reading);
  const words = first.filter(Boolean).slice(0, 2).map(shown).join(" and ");
  const couldBeRow =
    (numbered || reading.kind.edgeList) &&
    first.every((cell, at) => cell && !profileOf(rest, at).holdsOnly("flag", "time"));
  const row = couldBeRow ? " If this line is a row, add --no-header." : "";
  return refuse(`${words} look like headings, but ${advice.replace(/\.?$/, ".")}${row}`);
}

export function sheetByPosition(sample: Sample, given: ColumnPlan): Sheet {
  const { first, rest, line } = sample;
  const fields = requiredFields(given);
  const chosen = Object.values(given.choices).filter((choice) => typeof choice === "number");
  const numbered = chosen.length > 0;
  const choices = numbered
    ? given.choices
    : { ...given.choices, ...Object.fromEntries(fields.map((name, at) => [name, at + 1])) };
  const places = fields.flatMap((name) => (typeof choices[name] === "number" ? choices[name] - 1 : []));
  if (given.header === undefined && !startsWithRow(sample, places, given))
    refuseHeader(sample, numbered, given);
  if (!numbered && !given.kind.edgeList) {
    const numbers = fields.map((name) => `${name}=NUMBER`).join(",");
    refuse(
      `there is no header with a column for ${fields.join(" and ")}. Add one, or number every column that is needed, as in --columns ${numbers}`,
    );
  }
  const rows = [first, ...rest];
  if (!numbered && first.length < fields.length) {
    const list = rest.every((row) => row.length < fields.length);
    refuse(
      list
        ? explainMissing({ headings: [""], form: "no header" }, [], rows, given)
        : `expected the ${fields.join(" and the ")}, but found one value. If this is a title, start it with "# ".`,
    );
  }
  const reading = { ...given, choices };
  const heads = {
    headings: Array<string>(Math.max(sample.width, ...chosen)).fill(""),
    form: "no header",
  } as const;
  const columns = matchHeadings(heads, reading);
  const missing = missingFields(columns, reading);
  if (missing.length > 0)
    refuse(
      `--columns must give the number of ${missing.join(" and ")}, counting from 1. If there is a header, add --header`,
    );
  const sheet = sheetOf(heads, columns, reading);
  refuseFlagsAsNames(sheet, rest.length > 1 ? rest : rows, given);
  if (numbered) return sheet;
  checkEdgeList(sheet, rows, given);
  const roles = fields.map((name, at) => `column ${at + 1} as the ${name}`);
  given.onNotice(`No header: taking ${roles.join(" and ")}, from line ${line}.`);
  return sheet;
}
