import { isUtf8 } from "node:buffer";
import { messageOf } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import { problemAt, rowTooLarge } from "./problems.js";

/** Whole lines, without their ends. Work is done a block at a time, as a promise for each line would cost more than reading it. */
export interface Block {
  /** The number of the first, counted from 1. */
  line: number;
  lines: string[];
}

const [LF, CR] = [0x0a, 0x0d];
const LINE_END = /\r\n?|\n/;

/** Past the last line end. A CR at the very end may be half of a CRLF, so it waits. */
function endOfLines(piece: Buffer): number {
  return Math.max(piece.lastIndexOf(LF), piece.subarray(0, -1).lastIndexOf(CR)) + 1;
}

function* decode(bytes: Buffer, line: number): Generator<Block, number> {
  const lines = bytes.toString().split(LINE_END);
  if (lines.at(-1) === "") lines.pop();
  // Files that were joined each bring their byte order mark.
  for (const [at, text] of lines.entries()) if (text.startsWith("\ufeff")) lines[at] = text.slice(1);
  if (isUtf8(bytes)) {
    yield { line, lines };
    return line + lines.length;
  }
  const undecoded = bytes.toString("latin1").split(LINE_END);
  const bad = undecoded.findIndex((text) => !isUtf8(Buffer.from(text, "latin1")));
  if (bad > 0) yield { line, lines: lines.slice(0, bad) };
  throw problemAt(
    line + bad,
    'this is not UTF-8 text. Save the file as UTF-8 ("CSV UTF-8" in a spreadsheet).',
  );
}

/** A last line with no end is given only if the input ended cleanly, so a cut-off gzip never yields half a row. */
export async function* readLines(pieces: AsyncIterable<Buffer>): AsyncGenerator<Block> {
  let line = 1;
  let unended: Buffer[] = [];
  let unendedBytes = 0;
  try {
    for await (const piece of pieces) {
      const end = endOfLines(piece);
      const firstEnd = end > 0 ? piece.findIndex((byte) => byte === LF || byte === CR) : piece.length;
      if (unendedBytes + firstEnd > LIMITS.requestBytes)
        throw rowTooLarge(line, "Each row needs a line of its own.");
      if (end > 0) {
        line = yield* decode(Buffer.concat([...unended, piece.subarray(0, end)]), line);
        [unended, unendedBytes] = [[], 0];
      }
      unended.push(piece.subarray(end));
      unendedBytes += piece.length - end;
    }
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith("Z_")) throw error;
    throw problemAt(
      line,
      `the gzip data is cut off or damaged (${messageOf(error)}). Get a whole copy and import it again.`,
    );
  }
  if (unendedBytes > 0) yield* decode(Buffer.concat(unended), line);
}

export function isBlank(text: string): boolean {
  return /^[\s,;|"]*$/.test(text);
}

/** Also a Markdown fence, a spreadsheet's `sep=;`, and the rules and the count of rows that SQL shells print. */
export function looksLikeComment(text: string): boolean {
  return /^\s*(?:[#%]|```\w*$|\/\/|--\s|sep=.$|[-+|=]{3}[-+|=\s]*$|\(\d+ rows?(?: affected)?\)\s*$|\d+ rows? in set\b)/.test(
    text,
  );
}
