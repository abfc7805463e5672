import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { TransferRecord } from "../../src/model/records.js";

const CHUNK_CHARACTERS = 65_536;

const quoted = (cell: unknown): string =>
  /[",\n]/.test(`${cell}`) ? `"${`${cell}`.replaceAll('"', '""')}"` : `${cell}`;

/** Writes records of one kind as a user would bring them: CSV with a header. Gives how many there were. */
export async function writeCsv(file: string, records: Iterable<TransferRecord>): Promise<number> {
  let rows = 0;
  function* chunks(): Generator<string> {
    let chunk = "";
    for (const { kind: _, ...fields } of records) {
      if (rows++ === 0) chunk = `${Object.keys(fields)}\n`;
      chunk += `${Object.values(fields).map(quoted)}\n`;
      if (chunk.length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = "";
    }
    yield chunk;
  }
  await pipeline(chunks, createWriteStream(file));
  return rows;
}
