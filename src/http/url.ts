import { z } from "zod";
import { refuse } from "../model/errors.js";
import type { Fields } from "../model/signature.js";

// URLs cannot carry a path segment of "." or "..", nor lists a comma. An ESC (%1B) before one makes it plain text.
// No name holds a control character, so no name is mistaken for this.
const ESC = "\x1b";
const SEPARATOR = new RegExp(`(?<!${ESC}),`);

/** Turns escaped dots back into names, in place. */
export function unescapeParams(params: Record<string, string>): void {
  for (const name in params) {
    const value = params[name];
    if (value === `${ESC}.` || value === `${ESC}..`) params[name] = value.slice(1);
  }
}

function pairsIn(search: string): URLSearchParams {
  try {
    // `URLSearchParams` alone would read a bad escape as other text.
    if (search.includes("%")) decodeURIComponent(search);
  } catch {
    refuse("The query is not percent-encoded UTF-8; write a % itself as %25");
  }
  return new URLSearchParams(search);
}

function readList(text: string): string[] {
  return text === "" ? [] : text.split(SEPARATOR).map((item) => item.replaceAll(`${ESC},`, ","));
}

/** Text that is not of the field's type stays text, for the engine to refuse. */
function readerOf(field: z.ZodType): (text: string) => unknown {
  const { type, anyOf } = z.toJSONSchema(field, { io: "input", unrepresentable: "any" });
  if (type === "integer") return (text) => (/^\d+$/.test(text) ? Number(text) : text);
  if (type === "boolean") return (text) => (text === "true" || text === "false" ? text === "true" : text);
  if (type === "array") return readList;
  if (!anyOf?.some(({ format }) => format === "date-time")) return (text) => text;
  // The + of a time zone, typed as it is, arrives as a space.
  return (text) => text.replace(/(?<=T[\d:.]+) (?=\d\d:?\d\d$)/, "+");
}

/** Reads a query string into the options that the schema describes. It gives them their types, and no more. */
export function queryReader(schema: z.ZodObject | undefined): (search: string) => Fields {
  const readers = new Map(
    Object.entries(schema?.shape ?? {}).map(([name, field]) => [name, readerOf(field)]),
  );
  const known = [...readers.keys()].join(", ") || "none";
  return (search) => {
    const query: Fields = {};
    for (const [name, text] of pairsIn(search)) {
      const read = readers.get(name);
      if (!read)
        refuse(`There is no query parameter ${JSON.stringify(name.slice(0, 64))}; this route takes ${known}`);
      if (name in query) refuse(`The query parameter ${name} is given more than once`);
      // An empty viewer is a visitor, and a client that has no cursor yet may well send an empty one.
      query[name] = text === "" && (name === "viewer" || name === "cursor") ? null : read(text);
    }
    return query;
  };
}
