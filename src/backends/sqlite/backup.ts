import { randomBytes } from "node:crypto";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { FanlineError } from "../../model/errors.js";
import { binding, openDatabase, RESULT } from "../../model/sqlite.js";
import { translate } from "./connection.js";
import { DATABASE_FILE } from "./driver.js";

async function copy(path: string, draft: string): Promise<void> {
  const source = openDatabase(path, { readOnly: true });
  try {
    // Outside a transaction, each write by another process would start the copy afresh.
    source.exec("begin; select count(*) from sqlite_schema");
    await binding().backup(source, draft);
  } finally {
    source.close();
  }
}

/** Damage is copied along with the pages, and must not replace a good backup. */
function check(draft: string): void {
  const copied = openDatabase(draft);
  try {
    // So that reading the backup leaves no files beside it.
    copied.exec("pragma journal_mode = delete");
    if (copied.prepare("pragma quick_check(1)").get().quick_check !== "ok")
      throw Object.assign(new Error("it fails SQLite's check"), { errcode: RESULT.corrupt });
  } finally {
    copied.close();
  }
}

/** Copies one moment of the database, while others write. The file appears whole and on disk, or not at all. */
export async function backUp(dataDir: string, file: string, signal: AbortSignal): Promise<void> {
  const path = join(resolve(dataDir), DATABASE_FILE);
  const draft = `${resolve(file)}.${randomBytes(8).toString("hex")}.tmp`;
  await writeFile(draft, "", { mode: 0o600, flag: "wx" });
  try {
    await copy(path, draft);
    signal.throwIfAborted();
    check(draft);
    await rename(draft, file);
    // Windows cannot open a folder.
    if (process.platform === "win32") return;
    const folder = await open(dirname(draft));
    await folder.sync().finally(() => folder.close());
  } catch (cause) {
    const error = translate(cause, path);
    if (!(error instanceof FanlineError) || error.code !== "unavailable") throw error;
    throw new FanlineError("unavailable", `Cannot back up to ${file}: ${(cause as Error).message}`, {
      cause,
    });
  } finally {
    await Promise.all(["", "-journal", "-wal", "-shm"].map((end) => rm(draft + end, { force: true })));
  }
}
