import type { Engine } from "../engine/engine.js";
import type { ImportCounts } from "../model/records.js";
import { Arranger } from "./arrange.js";
import { type ColumnChoices, checkChoices, type Reading } from "./columns.js";
import { IMPORT_KINDS, type ImportKind, ROW_KINDS } from "./kinds.js";
import { Loader } from "./loader.js";
import { refuse } from "./problems.js";
import { readRecords } from "./read-records.js";
import { type ImportSource, Source } from "./source.js";

export interface ImportProgress extends ImportCounts {
  /** Of the input as it is stored, gzipped or not. */
  bytesRead: number;
}

export interface ImportOptions {
  /** For files whose headings do not say which column holds a field. */
  columns?: ColumnChoices;
  /** Called after each commit, so its last call has the counts even if the import then fails. */
  onProgress?(progress: ImportProgress): void;
  /** Told of columns that are ignored, and of how a file with no header is read. */
  onNotice?(notice: string): void;
  signal?: AbortSignal;
}

function readingOf(
  kind: ImportKind,
  { columns = {}, onNotice = () => {} }: ImportOptions,
): Reading | undefined {
  if (!IMPORT_KINDS.includes(kind)) refuse(`kind must be one of ${IMPORT_KINDS.join(", ")}`);
  if (kind === "all")
    return Object.keys(columns).length > 0 ? refuse("An export takes no --columns") : undefined;
  checkChoices(ROW_KINDS[kind], columns);
  return { kind: ROW_KINDS[kind], choices: columns, onNotice };
}

/**
 * Streams a file into the engine. It stops at the first bad row, with an error that names the line, and keeps
 * what it has imported. Running it again adds only what is missing.
 */
export async function importFile(
  engine: Pick<Engine, "writes" | "exportRecords">,
  kind: ImportKind,
  input: ImportSource,
  options: ImportOptions = {},
): Promise<ImportCounts> {
  const { signal, onProgress } = options;
  const reading = readingOf(kind, options);
  const source = await Source.open(input, signal);
  const loader = new Loader(engine, (counts) => onProgress?.({ ...counts, bytesRead: source.bytesRead }));
  const arranger = reading && new Arranger();
  const commit = async (): Promise<void> => {
    await loader.send();
    signal?.throwIfAborted();
  };
  try {
    for await (const rows of await readRecords(source, reading)) {
      for (const given of rows) {
        const row = arranger ? arranger.take(given) : given;
        if (row && loader.add(row)) await commit();
      }
    }
    for await (const row of arranger?.rest(engine, signal) ?? []) if (loader.add(row)) await commit();
  } finally {
    source.close();
    arranger?.close();
    // Also after a failure. If one of these rows is at fault too, it came first, and its error is the one to give.
    await loader.finish();
  }
  return loader.counts;
}
