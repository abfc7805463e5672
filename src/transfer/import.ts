/**
 * An import reads its input twice: to check all of it (survey.ts), and then to store it. An export needs no judging,
 * and is read once. If the engine refuses a row, the rows before it stay, and a second run adds only what is missing.
 *
 * Bytes (source.ts) become lines (lines.ts), and then records, from a table (layout.ts, table.ts) or from JSON (json-
 * keys.ts). The records are put in an order that the engine can take (arrange.ts), and committed (loader.ts).
 */

import type { Engine } from "../engine/engine.js";
import { APPLICATION } from "../model/principal.js";
import type { ImportCounts } from "../model/records.js";
import { Arranger } from "./arrange.js";
import { type ColumnPlan, titleOf } from "./columns.js";
import type { ImportKind } from "./kinds.js";
import { Loader } from "./loader.js";
import { type ImportOptions, readingOf } from "./options.js";
import { listed } from "./problems.js";
import { readRecords } from "./read-records.js";
import { type ImportSource, InputFile } from "./source.js";
import { survey } from "./survey.js";

type Target = Pick<Engine, "importRecords" | "exportRecords">;

async function holdsPostZero(engine: Target, signal?: AbortSignal): Promise<boolean> {
  for await (const records of engine.exportRecords(APPLICATION)) {
    signal?.throwIfAborted();
    if (records.some((record) => record.kind === "post" && record.externalId === "0")) return true;
  }
  return false;
}

/** Refuses a file that cannot be read for sure. Gives the fields in which 0 stands for no post. */
async function check(
  engine: Target,
  source: InputFile,
  reading: ColumnPlan,
  signal?: AbortSignal,
): Promise<string[]> {
  const { columns, zeroIsNone, objection } = await survey(source.pieces(true), reading);
  if (objection) throw objection;
  const ignored = columns.filter(({ field, profile, heading }) => !field && profile && heading);
  if (ignored.length > 0)
    reading.onNotice(`Ignoring ${listed(ignored.map(({ sheet, at }) => titleOf(sheet, at)))}.`);
  if (zeroIsNone.length === 0 || (await holdsPostZero(engine, signal))) return [];
  reading.onNotice(`No post has the id 0, so in ${zeroIsNone.join(" and ")} it is taken to mean none.`);
  return zeroIsNone;
}

export async function importFile(
  engine: Target,
  kind: ImportKind,
  input: ImportSource,
  options: ImportOptions = {},
): Promise<ImportCounts> {
  const reading = readingOf(kind, options);
  const { signal, onProgress } = options;
  const source = await InputFile.open(input, signal);
  const loader = new Loader(engine, (counts) => onProgress?.({ ...counts, bytesRead: source.bytesRead }));
  let arranger: Arranger | undefined;
  const commit = async (): Promise<void> => {
    await loader.send();
    signal?.throwIfAborted();
  };
  try {
    if (reading)
      arranger = new Arranger(await check(engine, source, reading, signal), () => loader.counts.skipped++);
    for await (const rows of await readRecords(source.pieces(), reading && { ...reading, onNotice() {} })) {
      for (const given of rows) {
        const row = arranger ? arranger.take(given) : given;
        if (row && loader.add(row)) await commit();
      }
    }
    for await (const row of arranger?.rest(engine, signal) ?? []) if (loader.add(row)) await commit();
  } finally {
    await source.close();
    arranger?.close();
    // Also after a failure. If one of these rows is at fault too, it came first, and its error is the one to give.
    await loader.finish();
  }
  return loader.counts;
}
