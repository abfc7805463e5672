import { exportAll } from "../../transfer/export.js";
import { refuseDatabaseFile, requireDatabase, withEngine } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { interruptibly } from "../signals.js";
import { counted, remark } from "../terminal.js";

export async function run({ settings }: Invocation, file = "-"): Promise<void> {
  requireDatabase(settings);
  await refuseDatabaseFile(file, settings.dataDir);
  await interruptibly(async (signal) => {
    const destination = file === "-" ? process.stdout : file;
    const { records } = await withEngine(settings, (engine) => exportAll(engine, destination, { signal }));
    if (file !== "-") remark(`Exported ${counted(records, "record")} to ${file}`);
  });
}
