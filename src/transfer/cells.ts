import { refuse } from "../model/errors.js";
import type { Field, FieldType } from "./kinds.js";
import { shown } from "./problems.js";
import { type DateOrder, isNever, looksLikeTime, readTime } from "./times.js";

/** What a spreadsheet or a data frame leaves of an id that it took for a number, or of a formula that failed. */
const DAMAGED = /^(?:\d(?:[.,]\d+)?[eE]\+\d+|\d+\.0+|#(?:N\/A|REF!|VALUE!|NAME\?))$/;
/** An id that it gave thousands separators. Four groups between points may be a host's address. */
const GROUPED = /^[1-9]\d{0,2}(?:(?:[,'\s]\d{3})+|(?:\.\d{3}){1,2})$/;
/** How SQL tools write a null. */
const NULLS = new Set(["\\N", "NULL", "null", "0000-00-00", "0000-00-00 00:00:00"]);

function nameInCell(text: string): string {
  // The formula by which a spreadsheet is made to keep leading zeros.
  if (text.startsWith('="') && text.endsWith('"')) return text.slice(2, -1);
  if (!DAMAGED.test(text) && !GROUPED.test(text)) return text;
  return refuse(
    `${shown(text)} looks like an id that a spreadsheet has changed. Export the column as text; if it is right, use JSON Lines.`,
  );
}

function parseJson(text: string, expected: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return refuse(`must be ${expected}`);
  }
}

function namesInCell(text: string): unknown {
  if (text.startsWith("[")) return parseJson(text, 'a JSON array such as ["a","b"], or names between commas');
  // Postgres writes an array as {a,b}.
  const list = /^\{(.*)\}$/.exec(text)?.[1] ?? text;
  if (/[;|"]/.test(list))
    refuse('is ambiguous: put commas between the names, or write a JSON array such as ["a","b"]');
  return list.split(",").flatMap((name) => (name.trim() ? nameInCell(name.trim()) : []));
}

/** A time counts as yes, for columns such as `deleted_at`. */
function readFlag(text: string): boolean {
  if (/^(false|f|no|n|0)$/i.test(text)) return false;
  if (/^(true|t|yes|y|1)$/i.test(text)) return true;
  if (!looksLikeTime(text) && !/^\d{9,}(\.\d+)?$/.test(text))
    refuse("must be true or false, or a time such as 2024-05-01");
  return !isNever(text);
}

export const VISIBILITY = /^(public|followers|feeds)$/i;

/** Other applications' words are not guessed at: "private" means followers in one, and nobody in the next. */
function readVisibility(text: string): string {
  return VISIBILITY.test(text)
    ? text.toLowerCase()
    : refuse(
        "must be public, followers or feeds. Write the column in those words, and take out the rows that fit none.",
      );
}

const READERS: Record<FieldType, (text: string, order?: DateOrder) => unknown> = {
  name: nameInCell,
  text: (text) => text,
  time: readTime,
  json: (text) => parseJson(text, 'JSON, such as {"a":1}') ?? undefined,
  names: namesInCell,
  flag: readFlag,
  visibility: readVisibility,
};

/** A table's cell as a field's value. Undefined if it is empty. */
export function readCell({ type, required, points }: Field, cell: string, order?: DateOrder): unknown {
  const text = type === "text" ? cell : cell.trim();
  if (text === "" || text === "\\N") return undefined;
  // A data frame writes 7 as 7.0 in a column with gaps, and loses no digits up to this length.
  if (points && /^\d{1,15}\.0$/.test(text)) return text.slice(0, -2);
  return !required && type !== "text" && NULLS.has(text) ? undefined : READERS[type](text, order);
}

/** A JSON value as a field's. Names and text are exact here, since no spreadsheet has been at them. */
export function readValue(field: Field, value: unknown, order?: DateOrder): unknown {
  const { type } = field;
  if (value === null || type === "json" || type === "text") return value ?? undefined;
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    refuse("is too large to be exact as a JSON number; put it in quotes");
  }
  if (type === "name") return Number.isInteger(value) ? String(value) : value === "" ? undefined : value;
  return typeof value === "object" ? value : readCell(field, String(value), order);
}
