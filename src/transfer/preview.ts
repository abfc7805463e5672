import type { FanlineError } from "../model/errors.js";
import { compiledParser } from "../model/parse.js";
import { recordSchema } from "../model/records.js";
import { normalize } from "./arrange.js";
import type { Fields, Located } from "./columns.js";
import { describeContents } from "./doubts.js";
import type { ImportKind } from "./kinds.js";
import { type ImportOptions, readingOf } from "./options.js";
import { atLine } from "./problems.js";
import { readRecords } from "./read-records.js";
import { sentenceOf } from "./sentences.js";
import { type ImportSource, Source } from "./source.js";
import { type Finding, POINTERS, type Survey, survey } from "./survey.js";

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

/** The limits that the engine would hold a row to. */
function checkLimits(given: Fields): void {
  const { parentAuthor, postAuthor, deleted, ...record } = given;
  normalize(record, POINTERS);
  for (const field of ["replyTo", "repostOf", "post"]) {
    if (typeof record[field] === "string")
      record[field] = { author: parentAuthor ?? postAuthor ?? "-", externalId: record[field] };
  }
  parseRecord(record.kind === "reaction" ? { reaction: "like", ...record } : record, "the row");
}

function readingIn(finding: Finding): string {
  if (finding.field !== null) return `is read as ${finding.field}`;
  if (!finding.spare) return "is ignored, as asked";
  return `${finding.doubtful ? "is refused" : "is ignored"}: it holds ${describeContents(finding.spare)}`;
}

async function surveyExport(pieces: AsyncIterable<Buffer>, onRow: (row: Located) => void): Promise<Survey> {
  let rows = 0;
  for await (const block of await readRecords(pieces)) {
    for (const row of block) {
      rows++;
      atLine(row.line, () => onRow(row));
    }
  }
  return { rows, findings: [], zeroIsNone: [], objection: undefined };
}

/** Checks the whole input, with no database. The preview comes with an objection too, since it shows the cause. */
export async function previewFile(
  kind: ImportKind,
  input: ImportSource,
  options: ImportOptions = {},
): Promise<{ preview: ImportPreview; objection: FanlineError | undefined }> {
  const reading = readingOf(kind, options);
  const source = await Source.open(input, options.signal);
  const first: Fields[] = [];
  const onRow = ({ record }: Located): void => {
    if (reading) checkLimits(record);
    else parseRecord(record, "the row");
    if (first.length < SENTENCES) first.push({ ...record });
  };
  const { rows, findings, zeroIsNone, objection } = await (reading
    ? survey(source.pieces(), reading, onRow)
    : surveyExport(source.pieces(), onRow)
  ).finally(() => source.close());
  if (reading) for (const record of first) normalize(record, zeroIsNone);
  const columns = findings.map((finding) => ({
    column: finding.heading || finding.title,
    field: finding.field,
    reading: readingIn(finding),
  }));
  return { preview: { rows, columns, sentences: first.map(sentenceOf) }, objection };
}
