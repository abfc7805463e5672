import { LRUCache } from "lru-cache";
import { readValue } from "./cells.js";
import {
  type Column,
  columnsHint,
  extraHeadings,
  type Fields,
  ignoring,
  type Located,
  matchHeadings,
  missingFields,
  type Reading,
  toRecord,
} from "./columns.js";
import { ROW_KINDS } from "./kinds.js";
import { type Block, looksLikeComment } from "./lines.js";
import { locate, refuse } from "./problems.js";

/** Turns a line's object into a record, or into nothing if the line is not one. */
export type Interpret = (object: Fields) => Fields | undefined;

const EXPORTED_KINDS = new Set([
  "header",
  ...["request", "unfollow", "unmute", "unblock", "unreaction"],
  ...Object.values(ROW_KINDS).map(({ record }) => record),
]);

export function looksLikeJson(text: string): boolean {
  return /^\s*(?:\{\s*(?:["'}]|$)|\[\s*(?:["{[\]]|$))/.test(text);
}

function parseObject(text: string): Fields {
  if (text.trimStart().startsWith("[")) {
    refuse("this is a JSON array, and each line must be one object. Convert it with: jq -c '.[]'");
  }
  try {
    if (text.trimStart().startsWith("{")) return JSON.parse(text);
  } catch {
    // The parser's own message quotes the line, and so a post's text.
  }
  return refuse(
    "this is not a valid JSON object. Look for a cut-off line, a stray comma, NaN, or an object spread over lines (jq -c joins those).",
  );
}

function* toRecords({ line, lines }: Block, interpret: Interpret): Generator<Located> {
  for (const [at, text] of lines.entries()) {
    if (text.trim() === "" || looksLikeComment(text)) continue;
    let record: Fields | undefined;
    try {
      record = interpret(parseObject(text));
    } catch (error) {
      throw locate(error, line + at);
    }
    if (record) yield { line: line + at, record, size: text.length };
  }
}

export async function* readJsonLines(
  blocks: AsyncIterable<Block>,
  interpret: Interpret,
): AsyncGenerator<Iterable<Located>> {
  for await (const block of blocks) yield toRecords(block, interpret);
}

/** Takes an object's keys as a table's headings. */
export function byKeys(reading: Reading): Interpret {
  const { kind } = reading;
  const known = new LRUCache<string, Column[]>({
    maxSize: 2 ** 20,
    sizeCalculation: (_, keys) => keys.length + 256,
  });
  let noticed = false;

  function match(keys: string[]): Column[] {
    const columns = matchHeadings(keys, reading);
    const missing = missingFields(columns, reading).filter(
      (name) => kind.fields[name]?.required || known.size === 0,
    );
    if (missing.length > 0)
      refuse(
        `there is no key for ${missing.join(" or ")}. If it has another name, use ${columnsHint(missing)}`,
      );
    const extras = extraHeadings(keys, columns, reading);
    if (extras.length > 0 && !noticed) reading.onNotice(ignoring(extras));
    noticed ||= extras.length > 0;
    return columns;
  }

  return (object) => {
    if (object.kind !== kind.record && EXPORTED_KINDS.has(object.kind as string)) {
      refuse(`this is an export's ${object.kind} line. Read an export with: fanline import all`);
    }
    const keys = Object.keys(object);
    const shape = JSON.stringify(keys);
    let columns = known.get(shape);
    if (!columns) {
      columns = match(keys);
      known.set(shape, columns);
    }
    return toRecord(kind, columns, Object.values(object), readValue);
  };
}
