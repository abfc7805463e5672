import { FanlineError } from "../../model/errors.js";
import { exportAll } from "../../transfer/export.js";
import { hasEmbeddedDatabase, refuseDatabaseFile, requireDatabase, withEngine } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { interruptibly } from "../signals.js";
import { counted, remark } from "../terminal.js";

interface Flags {
  dataDir?: string;
  databaseUrl?: string;
}

export async function run({ settings, options }: Invocation<Flags>, file = "-"): Promise<void> {
  // In a move to Postgres both are at hand, and exporting the new, empty database would look like success.
  if (options.dataDir && !options.databaseUrl && settings.databaseUrl && hasEmbeddedDatabase(settings)) {
    throw new FanlineError(
      "invalid_setting",
      "--data-dir and FANLINE_DATABASE_URL each name a database. Leave out the one that is not to be exported.",
    );
  }
  requireDatabase(settings);
  await refuseDatabaseFile(file, settings.dataDir);
  await interruptibly(async (signal) => {
    const destination = file === "-" ? process.stdout : file;
    const { records } = await withEngine(settings, (engine) => exportAll(engine, destination, { signal }));
    if (file !== "-") remark(`Exported ${counted(records, "record")} to ${file}`);
  });
}
