import type { ImportCounts } from "../../model/records.js";
import { importFile } from "../../transfer/import.js";
import type { ImportKind } from "../../transfer/kinds.js";
import type { ImportOptions } from "../../transfer/options.js";
import { previewFile } from "../../transfer/preview.js";
import { type ImportSource, sizeOfFile } from "../../transfer/source.js";
import { withEngine } from "../one-shot.js";
import { startProgress } from "../progress.js";
import { type ReadingFlags, readingOptions } from "../reading-flags.js";
import type { Invocation } from "../setting-flags.js";
import { interruptibly } from "../signals.js";
import { counted, print, printable } from "../terminal.js";

async function dryRun(kind: ImportKind, source: ImportSource, options: ImportOptions): Promise<void> {
  const { preview, objection } = await previewFile(kind, source, options);
  const paragraphs = [
    preview.columns.map(({ column, reading }) => `${column} ${reading}`),
    preview.sentences,
    [`${counted(preview.rows, "row")} read, and nothing stored`],
  ];
  await print(
    ...paragraphs.flatMap((lines) => (lines.length > 0 ? ["", ...lines.map(printable)] : [])).slice(1),
  );
  if (objection) throw objection;
}

export async function run(
  { settings, options }: Invocation<ReadingFlags & { dryRun?: boolean }>,
  kind: ImportKind,
  file: string,
): Promise<void> {
  const reading = readingOptions(options);
  const source = file === "-" ? process.stdin : file;
  if (options.dryRun) return interruptibly((signal) => dryRun(kind, source, { ...reading, signal }));
  // Before the engine opens, so that a mistyped name leaves no data folder behind.
  const totalBytes = file === "-" ? undefined : await sizeOfFile(file);
  await interruptibly((signal) =>
    withEngine(settings, async (engine) => {
      const progress = startProgress(totalBytes);
      let counts: ImportCounts = { added: 0, present: 0, skipped: 0 };
      try {
        counts = await importFile(engine, kind, source, {
          ...reading,
          signal,
          onNotice: progress.remark,
          onProgress({ bytesRead, ...soFar }) {
            counts = soFar;
            progress.update(bytesRead, soFar.added + soFar.present + soFar.skipped);
          },
        });
      } finally {
        progress.stop();
        const summary = `${counts.added} added, ${counts.present} already present, ${counts.skipped} skipped`;
        // A closed pipe must not hide why the import failed.
        await print(summary).catch(() => {});
      }
    }),
  );
}
