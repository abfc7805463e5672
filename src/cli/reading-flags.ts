import { type Command, Option } from "commander";
import { FanlineError } from "../model/errors.js";
import type { ReadingOptions } from "../transfer/columns.js";

export interface ReadingFlags extends Pick<ReadingOptions, "header" | "escapes" | "dateOrder"> {
  columns?: string[];
  ignore?: string[];
  set?: string[];
}

export function commaSeparated(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

/** Every command that reads a file of rows takes these, since the reader's errors advise them. */
export function addReadingFlags(command: Command): Command {
  return command
    .optionsGroup("Reading the file:")
    .option(
      "--columns <field=column,...>",
      "Which column holds a field: its heading or its number",
      commaSeparated,
    )
    .option("--ignore <column,...>", "Columns that are not to be read, whatever they hold", commaSeparated)
    .option(
      "--set <field=value>",
      "A field that is the same in every row, such as follower=ann; may be repeated",
      (pair, earlier: string[] = []) => [...earlier, pair],
    )
    .addOption(
      new Option("--date-order <order>", "How to read 01/02/2024").choices(["day-first", "month-first"]),
    )
    .option("--header", "The first row is a header")
    .option("--no-header", "The first row is data")
    .option("--escapes", "A backslash escapes, as in a dump from MySQL or Postgres")
    .option("--no-escapes", "A backslash is only text");
}

function splitPair(pair: string, usage: string): [string, string] {
  const [, field, value] = /^(\w+) *= *(.*)$/.exec(pair) ?? [];
  if (field && value !== undefined) return [field, value];
  throw new FanlineError("invalid_input", usage);
}

function columnName(text: string): string | number {
  return /^\d+$/.test(text) ? Number(text) : text;
}

export function readingOptions({
  columns,
  ignore,
  set,
  header,
  escapes,
  dateOrder,
}: ReadingFlags): ReadingOptions {
  const chosen = columns?.map((pair) =>
    splitPair(pair, "--columns takes pairs, such as follower=fan,followee=idol"),
  );
  return {
    columns: chosen && Object.fromEntries(chosen.map(([field, column]) => [field, columnName(column)])),
    ignore: ignore?.map(columnName),
    set:
      set &&
      Object.fromEntries(set.map((pair) => splitPair(pair, "--set takes a pair, such as follower=ann"))),
    header,
    escapes,
    dateOrder,
  };
}
