import { Readable } from "node:stream";
import { importFile } from "../../src/transfer/import.js";

export function inPieces(content: string | Buffer, pieceBytes = Number.POSITIVE_INFINITY) {
  const bytes = Buffer.from(content);
  const pieces = [];
  for (let at = 0; at < bytes.length; at += pieceBytes) pieces.push(bytes.subarray(at, at + pieceBytes));
  return Readable.from(pieces);
}

/** What the readers hand to the engine, and why they stopped if they did. */
export async function read(kind, content, options = {}) {
  const records = [];
  const sink = {
    async importRecords(_, chunk) {
      records.push(...chunk);
      return { added: chunk.length, present: 0, skipped: 0 };
    },
    async *exportRecords() {},
  };
  const source = content instanceof Readable ? content : inPieces(content);
  const error = await importFile(sink, kind, source, options).then(
    () => undefined,
    ({ message }) => message,
  );
  return { records, error };
}
