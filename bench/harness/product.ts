import { APPLICATION } from "../../src/model/principal.js";
import type { TransferRecord } from "../../src/model/records.js";
import { SILENT } from "../../src/ports/logger.js";
import type { SettingOptions } from "../../src/settings/definitions.js";

const RECORDS_PER_CHUNK = 100_000;

/** A file that `npm run bench` has compiled. What is measured is never the source. */
export function built(path: string): URL {
  return new URL(`../../.bench/${path}`, import.meta.url);
}

export const { openFanline }: typeof import("../../src/index.js") = await import(built("index.js").href);
const { openEngine }: typeof import("../../src/library/open-engine.js") = await import(
  built("library/open-engine.js").href
);
const { resolveSettings }: typeof import("../../src/settings/resolve.js") = await import(
  built("settings/resolve.js").href
);

export async function importInto(
  options: SettingOptions,
  ...streams: Iterable<TransferRecord>[]
): Promise<void> {
  const engine = await openEngine(resolveSettings(options, {}), SILENT);
  try {
    for (const stream of streams) {
      const chunk: TransferRecord[] = [];
      for (const record of stream)
        if (chunk.push(record) === RECORDS_PER_CHUNK)
          await engine.importRecords(APPLICATION, chunk.splice(0));
      if (chunk.length > 0) await engine.importRecords(APPLICATION, chunk);
    }
  } finally {
    await engine.close();
  }
}
