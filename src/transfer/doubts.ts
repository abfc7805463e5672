import { VISIBILITY } from "./cells.js";
import { columnsFlag, flagName, type Sheet, titleOf } from "./columns.js";
import { CONTENTS, type Content, type Field, type RowKind } from "./kinds.js";
import { listed, shown } from "./problems.js";
import type { ColumnProfile } from "./profile.js";

/** A field that no column gives. */
export type OpenField = [name: string, field: Field];

export function mayBe({ contents, profile }: SeenColumn, { type, soughtIn }: Field): boolean {
  return (
    contents.some((content) => soughtIn?.includes(content)) &&
    (type !== "visibility" || [...(profile?.distinct ?? [])].every((value) => VISIBILITY.test(value)))
  );
}

export function describeContents({ contents }: SeenColumn): string {
  return contents.map((content) => CONTENTS[content]).join(", or ");
}

function describe(column: SeenColumn, mayBeText: boolean): string {
  const values = [...(column.profile?.distinct ?? [])];
  // A message never holds a post's text.
  const safe = !mayBeText && values.every((value) => /^[\p{L}\p{N}_-]+$/u.test(value));
  const few = column.contents.some((content) => content === "states" || content === "codes");
  const examples = safe && few ? ` (${listed(values.map(shown))})` : "";
  return `${titleOf(column.sheet, column.at)} holds ${describeContents(column)}${examples}`;
}

function offer(doubtful: readonly SeenColumn[], [name, field]: OpenField): string[] {
  const [one, another] = doubtful.filter((column) => mayBe(column, field));
  if (!one) return [];
  const subject = another ? "one" : doubtful.length === 1 ? "it" : titleOf(one.sheet, one.at);
  return [`If ${subject} ${field.meaning}, add ${columnsFlag(one.sheet, [name], another ? [] : [one.at])}.`];
}

/** Says why these columns cannot be passed over, and each way on. */
export function explainDoubts(
  doubtful: readonly SeenColumn[],
  open: readonly OpenField[],
  kind: RowKind,
): string {
  const isOpen = (field: string): boolean => open.some(([name]) => name === field);
  const causes = doubtful.map((column) => describe(column, isOpen("text")));
  const mayLimit =
    isOpen("visibility") &&
    doubtful.some(({ contents: [content = ""] }) => ["flags", "codes", "states"].includes(content));
  const it = doubtful.length === 1 ? "it" : "them";
  const names = doubtful.map(({ sheet, at }) => flagName(sheet, at));
  return [
    `${listed(causes, "; ")}. Ignoring ${it} could change what a row means.`,
    ...open.flatMap((field) => offer(doubtful, field)),
    ...(doubtful.some(({ contents }) => contents.includes("no times")) ? [kind.awaiting] : []),
    ...(mayLimit ? ["If not everyone may see a post, say who in a column named visibility."] : []),
    `To do without ${it}, take out any rows that would then be wrong, and add --ignore ${names.join(",")}`,
  ].join(" ");
}

export interface SeenColumn {
  /** The first that had the column. */
  sheet: Sheet;
  at: number;
  heading: string;
  field?: string;
  /** Only a spare column has a profile, and then contents once it has been judged. */
  profile?: ColumnProfile;
  contents: Content[];
  doubtful?: boolean;
}
