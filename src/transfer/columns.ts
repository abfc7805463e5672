/**
 * Decides which column gives which field, by the headings and the caller's flags. A table's header and the keys of a
 * line of JSON are matched alike. The columns that are left over are judged in spare-columns.ts.
 */

import { refuse } from "../model/errors.js";
import type { Fields } from "../model/signature.js";
import type { Field, RowKind } from "./kinds.js";
import { prefixed, shown } from "./problems.js";
import type { DateOrder } from "./times.js";

/** A heading, or a number from 1. */
export type ColumnName = string | number;

export interface Column {
  name: string;
  field: Field;
  at: number;
}

/** A row as the engine takes it. */
export interface Located {
  line: number;
  record: Fields;
  /** Roughly, in characters. */
  size: number;
}

/** The columns of a table, or the keys that some lines of JSON share. */
export interface Heads {
  /** One for each column, and "" where it has none. */
  headings: readonly string[];
  form: "header" | "no header" | "keys";
}

/** Those columns, once it is known how each is read. */
export interface Sheet extends Heads {
  /** Those that give a field. */
  columns: readonly Column[];
  /** Where the columns are that the caller has said to ignore. */
  dismissed: readonly number[];
}

/** How the caller wants a file read. */
export interface ColumnPlan extends Pick<ReadingOptions, "header" | "escapes" | "dateOrder"> {
  kind: RowKind;
  /** "" leaves the field unset. */
  choices: Readonly<Record<string, ColumnName>>;
  ignore: readonly ColumnName[];
  /** The fields that are the same in every row. */
  set: Fields;
  onNotice(notice: string): void;
  /** Shown each row before it is given out. */
  watch?: { add(record: Fields, values: readonly unknown[], sheet: Sheet): void };
}

export const MOST_COLUMNS = 2_000;

export function checkColumnCount(count: number): void {
  if (count > MOST_COLUMNS)
    refuse(`there are more than ${MOST_COLUMNS} columns or keys. Leave out those that are not needed.`);
}

/** Case, spaces and punctuation do not tell headings apart. */
export function headingKey(heading: string): string {
  return heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

function placesOf(headings: readonly string[], test: (heading: string) => boolean): number[] {
  return headings.flatMap((heading, at) => (test(heading) ? at : []));
}

/** Where the columns are that a flag's value names. An exact heading wins over one that is only like it. */
export function findColumns({ headings, form }: Heads, given: ColumnName): number[] {
  // In JSON a number can only be a key.
  const name = form === "keys" ? String(given) : given;
  if (typeof name === "number") return name >= 1 && name <= headings.length ? [name - 1] : [];
  const [exact, key] = [placesOf(headings, (heading) => heading === name), headingKey(name)];
  return exact.length > 0 || !key ? exact : placesOf(headings, (heading) => headingKey(heading) === key);
}

/** A column as a message calls it. */
export function titleOf({ headings }: Heads, at: number): string {
  return headings[at] ? shown(headings[at]) : `column ${at + 1}`;
}

/** A column as a flag names it, in a form that needs no quoting in a shell. */
export function flagName({ headings, form }: Heads, at: number): ColumnName {
  const heading = headings[at] as string;
  const name = [heading, headingKey(heading)].find(
    (each) =>
      /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(each) &&
      (form === "keys" || /\D/.test(each)) &&
      findColumns({ headings, form }, each).length === 1,
  );
  return name ?? (form === "keys" ? `'${heading.replaceAll("'", "'\\''")}'` : at + 1);
}

/** The flags that read these columns as these fields. */
export function columnsFlag(sheet: Heads, fields: readonly string[], places: readonly number[] = []): string {
  const names = fields.map((_, index) =>
    index in places ? flagName(sheet, places[index] as number) : "COLUMN",
  );
  const header = sheet.form === "header" && names.some((name) => typeof name === "number") ? "--header " : "";
  return `${header}--columns ${fields.map((field, index) => `${field}=${names[index]}`).join(",")}`;
}

export function knownHeadings(name: string, field: Field): readonly (readonly string[])[] {
  return [[headingKey(name)], ...(field.headings ?? [])];
}

/** Whether a heading is one by which a required field is known. */
export function namesRequiredField(heading: string, { fields }: RowKind): boolean {
  return Object.entries(fields).some(
    ([name, field]) => field.required && knownHeadings(name, field).flat().includes(headingKey(heading)),
  );
}

/** The columns that give a field. What the caller chose goes first, then the surest claims. Each serves one field. */
export function matchHeadings(sheet: Heads, reading: ColumnPlan): Column[] {
  const { kind, choices, set } = reading;
  const keys = sheet.headings.map(headingKey);
  const ignored = reading.ignore.flatMap((name) => findColumns(sheet, name));
  const nested = placesOf(sheet.headings, (heading) => heading.includes("."));
  const claims = Object.entries(kind.fields).flatMap(([name, field]) => {
    const choice = choices[name];
    if (choice !== undefined && choice !== "")
      return { name, field, places: findColumns(sheet, choice), rank: -1 };
    // A field that needs no column comes last, so that it takes none that another could use.
    const last = choice === "" || name in set ? 100 : 0;
    // In {"post": {"id": 5}} the id may be the parent's, and to take it would change what a second run knows a row by.
    const barred =
      name === "id" && !field.required && sheet.form === "keys" ? [...ignored, ...nested] : ignored;
    return knownHeadings(name, field).map((group, rank) => {
      const places = placesOf(keys, (key) => group.includes(key)).filter((at) => !barred.includes(at));
      return { name, field, places, rank: rank + last };
    });
  });
  const columns: Column[] = [];
  for (const { name, field, places } of claims.sort((a, b) => a.rank - b.rank)) {
    if (columns.some((column) => column.name === name)) continue;
    const [at, rival] = places.filter((place) => !columns.some((column) => column.at === place));
    if (at === undefined) continue;
    if (rival !== undefined && choices[name] !== "") {
      const flags = [at, rival].map((place) => columnsFlag(sheet, [name], [place]));
      refuse(
        `${titleOf(sheet, at)} and ${titleOf(sheet, rival)} could each be the ${name}. Choose with ${flags.join(" or ")}`,
      );
    }
    columns.push({ name, field, at });
  }
  return columns;
}

export function sheetOf(sheet: Heads, matched: Column[], reading: ColumnPlan): Sheet {
  const twice = matched.find(({ name }) => name in reading.set);
  if (twice) {
    refuse(
      `${titleOf(sheet, twice.at)} gives the ${twice.name}, and so does --set. Leave that out, or add --ignore ${flagName(sheet, twice.at)}`,
    );
  }
  const columns = matched.filter(({ name }) => reading.choices[name] !== "");
  const dismissed = [
    ...matched.filter((column) => !columns.includes(column)).map(({ at }) => at),
    ...reading.ignore.flatMap((name) => [
      ...findColumns(sheet, name),
      ...placesOf(sheet.headings, (heading) => heading.startsWith(`${name}.`)),
    ]),
  ];
  return { ...sheet, columns, dismissed };
}

/** The fields without which there is no row, less those that are set for the whole file. */
export function requiredFields({ kind: { fields }, set }: ColumnPlan): string[] {
  return Object.keys(fields).filter((name) => fields[name]?.required && !(name in set));
}

/** The fields that are required or were chosen, and have no column. */
export function missingFields(columns: readonly Column[], reading: ColumnPlan): string[] {
  const chosen = Object.keys(reading.choices).filter((name) => reading.choices[name] !== "");
  return [...new Set([...requiredFields(reading), ...chosen])].filter(
    (name) => !columns.some((column) => column.name === name),
  );
}

export function toRecord<Value>(
  values: readonly Value[],
  sheet: Sheet,
  reading: ColumnPlan,
  read: (field: Field, value: Value, order?: DateOrder) => unknown,
): Fields {
  const record: Fields = { kind: reading.kind.record };
  for (const name in reading.set) record[name] = reading.set[name];
  for (const { name, field, at } of sheet.columns) {
    try {
      const value = read(field, values[at] as Value, reading.dateOrder);
      if (value !== undefined) record[name] = value;
      else if (field.required) refuse("is empty");
    } catch (error) {
      throw prefixed(error, name);
    }
  }
  reading.watch?.add(record, values, sheet);
  return record;
}

/** How to read a file that does not say it all itself. */
export interface ReadingOptions {
  /** For each field named, its column's heading, or its number from 1. "" leaves the field unset. */
  columns?: Readonly<Record<string, ColumnName>>;
  /** Columns that are not to be read, whatever they hold. */
  ignore?: readonly ColumnName[];
  /** Fields that are the same in every row, such as the follower in a list of one account's follows. */
  set?: Readonly<Record<string, string | number | boolean>>;
  /** Whether the first row is a header, where its looks do not tell. */
  header?: boolean;
  /** Whether a backslash escapes, as in a dump from MySQL or Postgres. */
  escapes?: boolean;
  /** Which comes first in a date such as 01/02/2024. */
  dateOrder?: DateOrder;
}
