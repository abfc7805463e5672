import { backUp } from "../../backends/sqlite/backup.js";
import { FanlineError } from "../../model/errors.js";
import { refuseDatabaseFile, requireDatabase } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { interruptibly } from "../signals.js";
import { remark } from "../terminal.js";

export async function run({ settings }: Invocation, file: string): Promise<void> {
  if (settings.databaseUrl) {
    const detail = `This copies the embedded database. For Postgres, run pg_dump --schema ${settings.databaseSchema}.`;
    throw new FanlineError("invalid_setting", detail);
  }
  requireDatabase(settings);
  await refuseDatabaseFile(file, settings.dataDir);
  await interruptibly(async (signal) => {
    await backUp(settings.dataDir, file, signal);
    remark(`Backed up to ${file}`);
  });
}
