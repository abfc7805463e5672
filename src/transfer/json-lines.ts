import { refuse } from "../model/errors.js";
import type { Fields } from "../model/signature.js";
import type { Located } from "./columns.js";
import { type Block, looksLikeComment } from "./lines.js";
import { atLine } from "./problems.js";

/** Turns a line's object into a record, or into nothing if the line is not one. */
export type Interpret = (object: Fields, line: number) => Fields | undefined;

/** A script that only assigns an array, as the files of a Twitter archive do. */
const ASSIGNMENT = /^[\w.]+ = \[/;

export function looksLikeJson(text: string): boolean {
  return /^\s*(?:\{\s*(?:["'}]|$)|\[\s*(?:["{[\]]|$))/.test(text) || ASSIGNMENT.test(text);
}

function parseObject(text: string): Fields {
  if (text.trimStart().startsWith("[")) {
    refuse("this is a JSON array, and each line must be one object. Convert it with: jq -c '.[]'");
  }
  if (ASSIGNMENT.test(text)) {
    refuse("this is a script that holds a JSON array. Convert it with: sed '1s/^[^[]*//' | jq -c '.[]'");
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
    const record = atLine(line + at, () => interpret(parseObject(text), line + at));
    if (record) yield { line: line + at, record, size: text.length };
  }
}

export async function* readJsonLines(
  blocks: AsyncIterable<Block>,
  interpret: Interpret,
): AsyncGenerator<Iterable<Located>> {
  for await (const block of blocks) yield toRecords(block, interpret);
}
