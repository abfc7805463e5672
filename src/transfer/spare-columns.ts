/**
 * A spare column is one that gives no field, and that the caller has not said to ignore. Its values are followed
 * through the whole file. It is doubtful, and the file is refused, if they could change what a row means, or if they
 * could be a field that no column gives.
 */

import { FanlineError, refuse } from "../model/errors.js";
import type { Fields } from "../model/signature.js";
import { POINTERS } from "./arrange.js";
import { type ColumnPlan, checkColumnCount, type Sheet } from "./columns.js";
import { explainDoubts, mayBe, type OpenField, type SeenColumn } from "./doubts.js";
import { shown } from "./problems.js";
import { ColumnProfile, TELLING } from "./profile.js";

/** The fields that nothing gives, and that the caller has not left unset on purpose. */
function openFields(given: ReadonlySet<string | undefined>, { kind, choices, set }: ColumnPlan): OpenField[] {
  return Object.entries(kind.fields).filter(
    // A column of quotes can be the repostOf, while that is free.
    ([name]) =>
      !given.has(name) && !(name in choices || name in set) && (name !== "quoteOf" || given.has("repostOf")),
  );
}

export class ColumnWatch {
  private readonly seen = new Map<string | number, SeenColumn>();
  private readonly profiles = new WeakMap<Sheet, [at: number, profile: ColumnProfile][]>();

  constructor(private readonly reading: ColumnPlan) {}

  add(record: Fields, values: readonly unknown[], sheet: Sheet): void {
    const profiles = this.profiles.get(sheet) ?? this.meet(sheet);
    if (profiles.length === 0) return;
    const known = record.externalId ?? record.id;
    // Where no column is known to be the id, the first spare one may be.
    const guessed = known === undefined ? profiles[0]?.[0] : undefined;
    const own = record.kind === "post" ? (known ?? values[guessed as number]) : undefined;
    const id = typeof own === "string" || typeof own === "number" ? String(own) : undefined;
    for (const [at, profile] of profiles) profile.add(values[at], at === guessed ? undefined : id);
  }

  judge(rows: number): { columns: SeenColumn[]; objection?: FanlineError } {
    const { kind, choices } = this.reading;
    const columns = [...this.seen.values()];
    const given = new Set(columns.map(({ field }) => field));
    // A table's header shows this at once, but any line of JSON may lack a key.
    for (const [name, key] of Object.entries(choices)) {
      if (rows > 0 && key !== "" && !given.has(name))
        refuse(`--columns: no line has the key ${shown(String(key))}, for the ${name}`);
    }
    for (const column of columns)
      column.contents = column.profile?.contents(column.heading, column.at, rows, kind) ?? [];
    const open = openFields(given, this.reading);
    const points =
      POINTERS.some((field) => given.has(field)) || columns.some(({ contents }) => contents.includes("ids"));
    // Without their ids, the posts that other rows point at could not be found.
    if (points && !given.has("externalId") && open.some(([name]) => name === "id"))
      columns.find(({ heading, profile }) => heading && profile?.isKey(rows))?.contents.push("keys");
    for (const column of columns) {
      column.doubtful =
        column.contents.some((content) => TELLING.includes(content)) ||
        open.some(([, field]) => mayBe(column, field));
    }
    const doubts = columns.filter(({ doubtful }) => doubtful);
    if (doubts.length === 0) return { columns };
    return { columns, objection: new FanlineError("invalid_input", explainDoubts(doubts, open, kind)) };
  }

  private meet(sheet: Sheet): [number, ColumnProfile][] {
    const profiles = sheet.headings.flatMap((heading, at): [number, ColumnProfile][] => {
      const key = sheet.form === "keys" ? heading : at;
      const column = this.seen.get(key) ?? { sheet, at, heading, contents: [] };
      checkColumnCount(this.seen.set(key, column).size);
      const field = sheet.columns.find((each) => each.at === at)?.name;
      column.field ??= field;
      if (field || sheet.dismissed.includes(at)) return [];
      column.profile ??= new ColumnProfile();
      return [[at, column.profile]];
    });
    this.profiles.set(sheet, profiles);
    return profiles;
  }
}
