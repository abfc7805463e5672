/**
 * Words the refusal of a file in which a required field has no column. The first rows show which columns hold names,
 * so the message can give the whole flag. It always says on what condition that flag is right.
 */

import { refuse } from "../model/errors.js";
import {
  type Column,
  type ColumnPlan,
  columnsFlag,
  flagName,
  type Heads,
  headingKey,
  missingFields,
  requiredFields,
  type Sheet,
  titleOf,
} from "./columns.js";
import { SOMEONE } from "./kinds.js";
import { listed, shown } from "./problems.js";
import { ColumnProfile } from "./profile.js";

type Rows = readonly (readonly unknown[])[];

export function profileOf(rows: Rows, at: number): ColumnProfile {
  const profile = new ColumnProfile();
  for (const row of rows) profile.add(row[at]);
  return profile;
}

/** The columns whose values could be the names of accounts or posts. */
export function nameColumns({ headings }: Heads, rows: Rows): number[] {
  const names = headings.flatMap((_, at) => {
    const profile = profileOf(rows, at);
    return profile.count("integer", "word", "token", "address") * 10 >= rows.length * 9 ? at : [];
  });
  // Beside a name, a link is only the way to its page.
  const plain = names.filter((at) => !String(rows[0]?.[at]).includes("://"));
  return plain.length > 0 ? plain : names;
}

/** Whether the first column is the rows' own numbers, by its heading or its lack of one. */
function hasIndex({ headings, form }: Heads): boolean {
  return form !== "no header" && /^(?:id|pk|index|unnamed0)?$/.test(headingKey(headings[0] ?? ""));
}

/** "If column 2 is the follower and column 3 is the followee, use …" */
export function adviseColumns(sheet: Heads, fields: readonly string[], places: readonly number[]): string {
  const claims = fields.map((field, index) => `${titleOf(sheet, places[index] as number)} is the ${field}`);
  return `If ${claims.join(" and ")}, use ${columnsFlag(sheet, fields, places)}`;
}

/** For a file that lists one account's follows, mutes or blocks, and so does not name that account. */
function adviseOneSide(sheet: Heads, at: number, rows: Rows, reading: ColumnPlan): string {
  const [actor, target] = requiredFields(reading) as [string, string];
  const flags = sheet.headings.flatMap((_, place) => (profileOf(rows, place).holdsOnly("flag") ? place : []));
  const harmless = `, and ${flags.map((place) => titleOf(sheet, place)).join(" and ")} can be ignored`;
  const ignore = ` --ignore ${flags.map((place) => flagName(sheet, place)).join(",")}`;
  return (
    `only ${titleOf(sheet, at)} holds accounts, so the file names no ${actor}. If each row is a ${target} of one ${actor}${flags.length > 0 ? harmless : ""}, ` +
    `use --set ${actor}=NAME ${columnsFlag(sheet, [target], [at])}${flags.length > 0 ? ignore : ""}. For the opposite, swap the two fields.`
  );
}

/** Says which fields have no column, and which of the columns could give them. */
export function explainMissing(
  sheet: Heads,
  columns: readonly Column[],
  rows: Rows,
  reading: ColumnPlan,
): string {
  const noun = sheet.form === "keys" ? "key" : "column";
  const mischosen = missingFields(columns, reading).find((name) => name in reading.choices);
  if (mischosen) {
    const there = listed(sheet.headings.map((_, at) => titleOf(sheet, at)));
    return `there is no ${noun} ${shown(String(reading.choices[mischosen]))} for the ${mischosen}. There are: ${there}`;
  }
  const names = nameColumns(sheet, rows).filter((at) => at > 0 || !hasIndex(sheet));
  const pair = reading.kind.edgeList && requiredFields(reading).length === 2;
  // In a pair, a heading such as user_id has a role only once the other column has.
  const sure = columns.filter(
    ({ name, at }) =>
      !pair || name in reading.choices || !SOMEONE.includes(headingKey(sheet.headings[at] as string)),
  );
  const wanted = missingFields(sure, reading).filter((name) => reading.kind.fields[name]?.required);
  const free = names.filter((at) => !sure.some((column) => column.at === at));
  if (pair && wanted.length === 2 && free.length === 1)
    return adviseOneSide(sheet, free[0] as number, rows, reading);
  const index =
    sheet.form === "header" && sheet.headings[0] === "" ? " Column 1 is an index, with no heading." : "";
  const among = free.length > wanted.length ? ` among ${listed(free.map((at) => titleOf(sheet, at)))}` : "";
  const choose =
    free.length === wanted.length
      ? adviseColumns(sheet, wanted, free)
      : `Choose${among} with ${columnsFlag(sheet, wanted)}`;
  const [account, another] = wanted.filter((name) => !reading.kind.fields[name]?.points);
  const set =
    account && !another && reading.kind.record !== "account"
      ? `. If the whole file has one ${account}, use --set ${account}=NAME`
      : "";
  return `no ${noun} is known to be the ${wanted.join(" or the ")}.${index} ${choose}${set}`;
}

/** However a column came to be taken for accounts, one of true and false is not. */
export function refuseFlagsAsNames(sheet: Sheet, rows: Rows, reading: ColumnPlan): void {
  for (const { name, field, at } of sheet.columns) {
    const profile = profileOf(rows, at);
    if (!field.required || !profile.holdsOnly("flag", "time")) continue;
    // One letter alone may well be a name.
    if (rows.length === 1 && [...profile.distinct].join().length === 1) continue;
    const cause = `${titleOf(sheet, at)} holds ${profile.count("time") > 0 ? "times" : "true or false"}, so it is not the ${name}`;
    refuse(`${cause}: ${explainMissing(sheet, [], rows, { ...reading, choices: {} })}`);
  }
}
