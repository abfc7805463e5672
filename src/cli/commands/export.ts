import { realpath } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { DATABASE_FILE } from "../../backends/sqlite/driver.js";
import { FanlineError } from "../../model/errors.js";
import { exportAll } from "../../transfer/export.js";
import { requireDatabase, withEngine } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { interruptibly } from "../signals.js";
import { counted, remark } from "../terminal.js";

async function refuseDatabaseFile(file: string, dataDir: string): Promise<void> {
  const [path, folder] = await Promise.all(
    [file, dataDir].map((each) => realpath(each).catch(() => undefined)),
  );
  if (path && dirname(path) === folder && basename(path).startsWith(DATABASE_FILE)) {
    throw new FanlineError("invalid_input", `${file} is part of the database itself. Name another file.`);
  }
}

export async function run({ settings }: Invocation, file = "-"): Promise<void> {
  requireDatabase(settings);
  await refuseDatabaseFile(file, settings.dataDir);
  await interruptibly(async (signal) => {
    const destination = file === "-" ? process.stdout : file;
    const { records } = await withEngine(settings, (engine) => exportAll(engine, destination, { signal }));
    if (file !== "-") remark(`Exported ${counted(records, "record")} to ${file}`);
  });
}
