import type { FanlineError } from "../model/errors.js";
import { compiledParser } from "../model/parse.js";
import { recordSchema } from "../model/records.js";
import type { Fields } from "../model/signature.js";
import { normalize, POINTERS } from "./arrange.js";
import { titleOf } from "./columns.js";
import { describeContents, type SeenColumn } from "./doubts.js";
import type { ImportKind } from "./kinds.js";
import { type ImportOptions, readingOf } from "./options.js";
import { sentenceOf } from "./sentences.js";
import { type ImportSource, InputFile } from "./source.js";
import { survey } from "./survey.js";

/** How a file would be imported. */
export interface ImportPreview {
  rows: number;
  columns: {
    /** Its heading, or "column 3" if it has none. */
    column: string;
    /** Null if it gives none. */
    field: string | null;
    /** How it is read, in words. */
    reading: string;
  }[];
  /** The first rows, such as "7 follows 8". */
  sentences: string[];
}

const SENTENCES = 5;
const parseRecord = compiledParser(recordSchema);

/** A copy of a row in the engine's form, by which it can be held to the engine's limits. */
function asStored(given: Fields): Fields {
  const { parentAuthor, postAuthor, deleted, ...record } = given;
  normalize(record, POINTERS);
  for (const field of ["replyTo", "repostOf", "post"]) {
    if (typeof record[field] === "string")
      record[field] = { author: parentAuthor ?? postAuthor ?? "-", externalId: record[field] };
  }
  return record;
}

function describe(column: SeenColumn): ImportPreview["columns"][number] {
  const { sheet, at, heading, field, profile, doubtful } = column;
  const name = heading || titleOf(sheet, at);
  if (field && !doubtful) return { column: name, field, reading: `is read as ${field}` };
  const why = profile ? `: it holds ${describeContents(column)}` : ", as asked";
  return { column: name, field: null, reading: `is ${doubtful ? "refused" : "ignored"}${why}` };
}

/** Checks the whole input, with no database. The preview comes with an objection too, since it shows the cause. */
export async function previewFile(
  kind: ImportKind,
  input: ImportSource,
  options: ImportOptions = {},
): Promise<{ preview: ImportPreview; objection: FanlineError | undefined }> {
  const reading = readingOf(kind, options);
  const source = await InputFile.open(input, options.signal);
  const first: Fields[] = [];
  const { rows, columns, zeroIsNone, objection } = await survey(source.pieces(), reading, ({ record }) => {
    parseRecord(reading ? asStored(record) : record, "the row");
    if (first.length < SENTENCES) first.push({ ...record });
  }).finally(() => source.close());
  if (reading) for (const record of first) normalize(record, zeroIsNone);
  return { preview: { rows, columns: columns.map(describe), sentences: first.map(sentenceOf) }, objection };
}
