import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { addAbortListener, once } from "node:events";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { FanlineError } from "../../model/errors.js";
import { translate } from "./connection.js";
import { DATABASE_FILE } from "./driver.js";

async function copyAndCheck(path: string, draft: string, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const child = fork(new URL("./backup-process.js", import.meta.url), [path, draft], {
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  const listener = addAbortListener(signal, () => child.kill("SIGKILL"));
  // The draft can be removed only once the process has let go of it.
  const [output, [code, killedBy]] = await Promise.all([
    text(child.stdout as Readable),
    once(child, "close"),
  ]).finally(() => listener[Symbol.dispose]());
  signal.throwIfAborted();
  if (code === 0) return;
  const failure = output ? JSON.parse(output) : { message: `the copy ended with ${killedBy ?? code}` };
  throw failure.errcode
    ? Object.assign(new Error(), failure)
    : new FanlineError("unavailable", failure.message);
}

/** Copies one moment of the database, while others write. The file appears whole and on disk, or not at all. */
export async function backUp(dataDir: string, file: string, signal: AbortSignal): Promise<void> {
  const path = join(resolve(dataDir), DATABASE_FILE);
  const draft = `${resolve(file)}.${randomBytes(8).toString("hex")}.tmp`;
  await writeFile(draft, "", { mode: 0o600, flag: "wx" });
  try {
    await copyAndCheck(path, draft, signal);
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
