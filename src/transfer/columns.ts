import { FanlineError } from "../model/errors.js";
import type { Field, RowKind } from "./kinds.js";
import { refuse, shown } from "./problems.js";

/** For each field named, its heading, or its number from 1 in a file with no header. "" leaves the field unset. */
export type ColumnChoices = Readonly<Record<string, string | number>>;

export interface Column {
  name: string;
  field: Field;
  at: number;
}

export type Fields = Record<string, unknown>;

/** A row as the engine takes it. */
export interface Located {
  line: number;
  record: Fields;
  /** Roughly, in characters. */
  size: number;
}

export interface Reading {
  kind: RowKind;
  choices: ColumnChoices;
  onNotice(notice: string): void;
}

/** Case, spaces and punctuation do not tell headings apart. */
export function headingKey(heading: string): string {
  return heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

export function requiredFields({ fields }: RowKind): string[] {
  return Object.keys(fields).filter((name) => fields[name]?.required);
}

export function columnsHint(
  fields: readonly string[],
  column = (_at: number): string | number => "HEADING",
): string {
  return `--columns ${fields.map((name, at) => `${name}=${column(at)}`).join(",")}`;
}

export function checkChoices({ fields }: RowKind, choices: ColumnChoices): void {
  const unknown = Object.keys(choices).find((name) => !Object.hasOwn(fields, name));
  if (unknown)
    refuse(`--columns: there is no field ${shown(unknown)}. There are: ${Object.keys(fields).join(", ")}`);
  const columns = Object.values(choices).filter((column) => column !== "");
  const numbered = columns.filter((column) => Number.isInteger(column) && Number(column) >= 1);
  if (numbered.length < columns.length && columns.some((column) => typeof column !== "string")) {
    refuse("--columns takes either headings, or numbers from 1 for a file with no header");
  }
}

function groupsOf(name: string, field: Field, choices: ColumnChoices): readonly (readonly string[])[] {
  const choice = choices[name];
  if (choice === undefined) return [[headingKey(name)], ...(field.headings ?? [])];
  return choice === "" ? [] : [[headingKey(String(choice))]];
}

/** The columns that the headings name. The surest claims go first, and each column serves one field. */
export function matchHeadings(headings: readonly string[], { kind, choices }: Reading): Column[] {
  const keys = headings.map(headingKey);
  const claims = Object.entries(kind.fields).flatMap(([name, field]) =>
    groupsOf(name, field, choices).map((group, rank) => ({
      name,
      field,
      group,
      rank: name in choices ? -1 : rank,
    })),
  );
  const columns: Column[] = [];
  for (const { name, field, group } of claims.sort((a, b) => a.rank - b.rank)) {
    if (columns.some((column) => column.name === name)) continue;
    const [at, rival] = keys.flatMap((key, index) =>
      group.includes(key) && !columns.some((column) => column.at === index) ? index : [],
    );
    if (at === undefined) continue;
    if (rival !== undefined) {
      const both = `${shown(headings[at] as string)} and ${shown(headings[rival] as string)}`;
      refuse(`${both} could each be the ${name}. Rename one, or choose with ${columnsHint([name])}`);
    }
    columns.push({ name, field, at });
  }
  return columns;
}

/** The fields that are required or were chosen, and have no column. */
export function missingFields(columns: readonly Column[], { kind, choices }: Reading): string[] {
  const wanted = new Set([
    ...requiredFields(kind),
    ...Object.keys(choices).filter((name) => choices[name] !== ""),
  ]);
  return [...wanted].filter((name) => !columns.some((column) => column.name === name));
}

/** The headings that no field takes. */
export function extraHeadings(
  headings: readonly string[],
  columns: readonly Column[],
  reading: Reading,
): string[] {
  const extras = headings.filter(
    (heading, at) => heading !== "" && !columns.some((column) => column.at === at),
  );
  for (const [name, { resembles, values }] of Object.entries(reading.kind.fields)) {
    const settled = name in reading.choices || columns.some((column) => column.name === name);
    const similar = extras.find((heading) => resembles?.test(headingKey(heading)));
    if (settled || !similar) continue;
    const claim = values
      ? `may limit who sees what. Give that in a column named ${name} (${values})`
      : `may be the ${name}. Say so with --columns ${name}=${headingKey(similar)}`;
    refuse(`${shown(similar)} ${claim}, or ignore it with --columns ${name}=`);
  }
  return extras;
}

export function ignoring(extras: readonly string[]): string {
  return `Ignoring ${extras.slice(0, 10).map(shown).join(", ")}${extras.length > 10 ? " and more" : ""}.`;
}

export function toRecord<Value>(
  kind: RowKind,
  columns: readonly Column[],
  values: readonly Value[],
  read: (field: Field, value: Value) => unknown,
): Fields {
  const record: Fields = { kind: kind.record };
  for (const { name, field, at } of columns) {
    try {
      const value = read(field, values[at] as Value);
      if (value !== undefined) record[name] = value;
      else if (field.required) refuse("is empty");
    } catch (error) {
      throw error instanceof FanlineError ? new FanlineError(error.code, `${name} ${error.message}`) : error;
    }
  }
  return record;
}
