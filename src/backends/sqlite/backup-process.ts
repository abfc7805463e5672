// The program that copies and checks a database for `backUp`. The binding cannot stop a copy that has begun, but a
// process can be killed. If it fails, it writes the error to its output as JSON.
import { binding, openDatabase, RESULT } from "../../model/sqlite.js";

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

const [path, draft] = process.argv.slice(2) as [string, string];
try {
  await copy(path, draft);
  check(draft);
} catch (error) {
  process.stdout.write(JSON.stringify(error, ["message", "errcode"]));
  process.exitCode = 1;
}
