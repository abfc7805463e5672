import type { ColumnPlan, Located } from "./columns.js";
import { NOT_AN_EXPORT, readExport } from "./export-format.js";
import { byKeys } from "./json-keys.js";
import { looksLikeJson, readJsonLines } from "./json-lines.js";
import { detectLayout } from "./layout.js";
import { type Block, isBlank, looksLikeComment, readLines } from "./lines.js";
import { problemAt } from "./problems.js";
import { peek } from "./source.js";
import { readTable } from "./table.js";

/** The format is judged by this many rows, however the bytes happen to arrive. */
const SAMPLE_ROWS = 1_000;
const SAMPLE_CHARACTERS = 1024 * 1024;

function hasContent(text: string): boolean {
  return !isBlank(text) && !looksLikeComment(text);
}

/** Tells the format from the content, as a pipe has no name and a name can be wrong. With no `reading`, it is an export. */
export async function readRecords(
  pieces: AsyncIterable<Buffer>,
  reading?: ColumnPlan,
): Promise<AsyncIterable<Iterable<Located>>> {
  const start: string[] = [];
  let [rows, characters] = [0, 0];
  const [, blocks] = await peek<Block>(readLines(pieces), (seen) => {
    for (const text of seen.at(-1)?.lines ?? []) {
      start.push(text);
      characters += text.length + 1;
      if ((hasContent(text) && ++rows >= SAMPLE_ROWS) || characters > SAMPLE_CHARACTERS) return true;
    }
    return false;
  });
  const first = start.findIndex(hasContent);
  // With nothing to go by, a failure further on says more than "no rows" would.
  if (first < 0 && characters <= SAMPLE_CHARACTERS) for await (const _ of blocks);
  if (looksLikeJson(start[first] ?? ""))
    return reading ? readJsonLines(blocks, byKeys(reading)) : readExport(blocks);
  if (!reading)
    throw problemAt(
      Math.max(first, 0) + 1,
      first < 0 ? "the input is empty. Check what produced it." : NOT_AN_EXPORT,
    );
  return readTable(blocks, detectLayout(start, reading), reading);
}
