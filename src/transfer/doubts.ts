import { readValue } from "./cells.js";
import type { ColumnName, Reading } from "./columns.js";
import type { Field } from "./kinds.js";
import { shown } from "./problems.js";
import { CONTENTS, type Content, TELLING } from "./profile.js";

/** A column that gives no field, and that the caller has not said to ignore. */
export interface Spare {
  title: string;
  /** As `--ignore` names it. */
  name: ColumnName;
  /** The flags that would read it as a field. */
  asField(field: string): string;
  contents: Content[];
  examples: string[];
}

type Open = [name: string, field: Field];

const LISTED = 8;
const EXAMPLES = 4;
/** From this many keys of one nested object, the advice is to ignore the object. */
const MANY_KEYS = 4;

/** The fields that nothing gives, and that the caller has not left unset on purpose. */
export function openFields(given: ReadonlySet<string>, { kind, choices, set }: Reading): Open[] {
  return Object.entries(kind.fields).filter(
    // A column of quotes can be the repostOf, while that is free.
    ([name]) =>
      !given.has(name) && !(name in choices || name in set) && (name !== "quoteOf" || given.has("repostOf")),
  );
}

function mayBe({ contents, examples }: Spare, field: Field): boolean {
  if (!contents.some((content) => field.soughtIn?.includes(content))) return false;
  try {
    if (field.type === "visibility") for (const example of examples) readValue(field, example);
    return true;
  } catch {
    return false;
  }
}

export function isDoubtful(spare: Spare, open: readonly Open[]): boolean {
  return (
    spare.contents.some((content) => TELLING.includes(content)) ||
    open.some(([, field]) => mayBe(spare, field))
  );
}

export function describeContents({ contents }: Pick<Spare, "contents">): string {
  return contents.map((content) => CONTENTS[content]).join(", or ");
}

function describe(spare: Spare, open: readonly Open[]): string {
  // A message never holds a post's text.
  const safe =
    spare.examples.every((each) => /^[\p{L}\p{N}_-]+$/u.test(each)) &&
    !open.some(([name]) => name === "text");
  const shows = safe && spare.contents.some((content) => content === "states" || content === "codes");
  const more = spare.examples.length > EXAMPLES ? ", …" : "";
  const examples = shows ? ` (${spare.examples.slice(0, EXAMPLES).map(shown).join(", ")}${more})` : "";
  return `${spare.title} holds ${describeContents(spare)}${examples}`;
}

function offer(doubtful: readonly Spare[], [name, field]: Open): string[] {
  const possible = doubtful.filter((spare) => mayBe(spare, field));
  const likely = possible.filter(({ contents }) => contents.includes(field.soughtIn?.[0] as Content));
  const [one, ...others] = likely.length === 1 ? likely : possible;
  if (!one) return [];
  const subject = doubtful.length === 1 ? "it" : others.length === 0 ? one.title : "one";
  return [
    `If ${subject} ${field.meaning}, add ${others.length === 0 ? one.asField(name) : `--columns ${name}=COLUMN`}.`,
  ];
}

function ignoreFlag(spares: readonly Spare[]): string {
  const rootOf = ({ name }: Spare): string => String(name).split(".")[0] as string;
  const names = spares.map((spare) =>
    spares.filter((other) => rootOf(other) === rootOf(spare)).length >= MANY_KEYS
      ? rootOf(spare)
      : spare.name,
  );
  return `--ignore ${[...new Set(names)].join(",")}`;
}

/** Says why these columns cannot be passed over, and each way on. */
export function explainDoubts(doubtful: readonly Spare[], open: readonly Open[]): string {
  const listed = doubtful.slice(0, LISTED).map((spare) => describe(spare, open));
  if (doubtful.length > LISTED) listed.push(`--dry-run shows ${doubtful.length - LISTED} more`);
  const likeliest = doubtful.map(({ contents }) => contents[0] as Content);
  const rank = ([, { soughtIn }]: Open): number =>
    Number(!soughtIn?.some((each) => likeliest.includes(each)));
  const offers = open.toSorted((a, b) => rank(a) - rank(b)).flatMap((field) => offer(doubtful, field));
  const mayLimit =
    open.some(([name]) => name === "visibility") &&
    !open.some(([name]) => name === "text") &&
    likeliest.some((content) => ["flags", "codes", "states", "structures"].includes(content));
  const it = doubtful.length === 1 ? "it" : "them";
  return [
    `${listed.join("; ")}. Ignoring ${it} could change what a row means.`,
    ...offers,
    ...(mayLimit ? ["If not everyone may see a post, say who in a column named visibility."] : []),
    `To do without ${it}, take out any rows that would then be wrong, and add ${ignoreFlag(doubtful)}`,
  ].join(" ");
}
