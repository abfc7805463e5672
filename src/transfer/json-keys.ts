/**
 * Takes the keys of a line of JSON as a table's headings. Those of a nested object are headings such as `user.id`.
 * Lines may differ in their keys, so each set of keys is matched to the fields once, and remembered.
 */

import { LRUCache } from "lru-cache";
import { refuse } from "../model/errors.js";
import { type Fields, isObject } from "../model/signature.js";
import { explainMissing } from "./advice.js";
import { readValue } from "./cells.js";
import {
  type ColumnPlan,
  headingKey,
  knownHeadings,
  matchHeadings,
  missingFields,
  type Sheet,
  sheetOf,
  toRecord,
} from "./columns.js";
import type { Interpret } from "./json-lines.js";
import { ROW_KINDS } from "./kinds.js";

const EXPORTED_KINDS = new Set([
  "header",
  ...["request", "unfollow", "unmute", "unblock", "unreaction"],
  ...Object.values(ROW_KINDS).map(({ record }) => record),
]);

/** Objects further down than this are judged whole. */
const DEPTH = 3;

/** MongoDB writes an id, a time or a long number as an object, such as {"$oid": "…"}. */
function unwrapped(value: unknown, depth = 0): unknown {
  if (!isObject(value) || depth === DEPTH) return value;
  const inner = value.$oid ?? value.$date ?? value.$numberLong ?? value.$numberInt;
  return inner !== undefined && Object.keys(value).length === 1 ? unwrapped(inner, depth + 1) : value;
}

/** The keys whose objects are values, and not groups of further keys. */
function wholeKeys({ kind, choices, ignore }: ColumnPlan): Set<string> {
  const taken = Object.entries(kind.fields)
    .filter(([, field]) => field.type === "json" || field.points)
    .flatMap(([name, field]) => (choices[name] ? [choices[name]] : knownHeadings(name, field).flat()));
  const chosen = Object.values(choices).map(String);
  const unread = ignore.filter((name) => !chosen.some((choice) => choice.startsWith(`${name}.`)));
  return new Set([...taken, ...unread].map((name) => headingKey(String(name))));
}

export function byKeys(reading: ColumnPlan): Interpret {
  const whole = wholeKeys(reading);
  const known = new LRUCache<string, Sheet>({
    maxSize: 2 ** 20,
    sizeCalculation: (_, keys) => keys.length + 256,
  });
  let last: Sheet | undefined;

  function flatten(object: Fields, prefix: string, depth: number, keys: string[], values: unknown[]): void {
    for (const key in object) {
      const [path, value] = [prefix + key, unwrapped(object[key])];
      if (isObject(value) && depth < DEPTH && !whole.has(headingKey(path)))
        flatten(value, `${path}.`, depth + 1, keys, values);
      else {
        keys.push(path);
        values.push(value);
      }
    }
  }

  function match(headings: string[], values: unknown[]): Sheet {
    const sheet = { headings, form: "keys" } as const;
    const columns = matchHeadings(sheet, reading);
    // Only a required key has to be in every line.
    const choices = Object.entries(reading.choices).filter(([name]) => reading.kind.fields[name]?.required);
    const required = { ...reading, choices: Object.fromEntries(choices) };
    if (missingFields(columns, required).length > 0)
      refuse(explainMissing(sheet, columns, [values], required));
    return sheetOf(sheet, columns, reading);
  }

  function sheetFor(keys: string[], values: unknown[]): Sheet {
    const { headings } = last ?? {};
    if (last && headings?.length === keys.length && keys.every((key, at) => key === headings[at]))
      return last;
    const shape = JSON.stringify(keys);
    last = known.get(shape) ?? match(keys, values);
    known.set(shape, last);
    return last;
  }

  return (object) => {
    if (object.kind !== reading.kind.record && EXPORTED_KINDS.has(object.kind as string)) {
      refuse(`this is an export's ${object.kind} line. Read an export with: fanline import all`);
    }
    // A line that was picked out of an export says what it is.
    if (object.kind === reading.kind.record) delete object.kind;
    const [keys, values]: [string[], unknown[]] = [[], []];
    const [only, other] = Object.keys(object);
    // A line such as {"tweet": {…}} is its one object.
    const wrapped =
      other === undefined && only !== undefined && !whole.has(headingKey(only)) && unwrapped(object[only]);
    flatten(isObject(wrapped) ? wrapped : object, "", 1, keys, values);
    return toRecord(values, sheetFor(keys, values), reading, readValue);
  };
}
