import { FanlineError } from "../../model/errors.js";
import type { ImportCounts } from "../../model/records.js";
import { importFile } from "../../transfer/import.js";
import type { ImportKind } from "../../transfer/kinds.js";
import { sizeOfFile } from "../../transfer/source.js";
import { withEngine } from "../one-shot.js";
import { startProgress } from "../progress.js";
import type { Invocation } from "../setting-flags.js";
import { interruptibly } from "../signals.js";
import { print } from "../terminal.js";

function parsePair(pair: string): [string, string | number] {
  const [, field, column] = /^(\w+) *= *(.*)$/.exec(pair) ?? [];
  if (field && column !== undefined) return [field, /^\d+$/.test(column) ? Number(column) : column];
  throw new FanlineError("invalid_input", "--columns takes pairs, such as follower=fan,followee=idol");
}

export async function run(
  { settings, options }: Invocation<{ columns?: string[] }>,
  kind: ImportKind,
  file: string,
): Promise<void> {
  const columns = options.columns && Object.fromEntries(options.columns.map(parsePair));
  // Before the engine opens, so that a mistyped name leaves no data folder behind.
  const totalBytes = file === "-" ? undefined : await sizeOfFile(file);
  await interruptibly((signal) =>
    withEngine(settings, async (engine) => {
      const progress = startProgress(totalBytes);
      let counts: ImportCounts = { added: 0, present: 0, skipped: 0 };
      try {
        await importFile(engine, kind, file === "-" ? process.stdin : file, {
          columns,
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
