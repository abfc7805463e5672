import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { waitUntil } from "./process.js";

const FETCHED = fileURLToPath(new URL("../../../.servers", import.meta.url));
const FETCH_TIMEOUT_MS = 15 * 60_000;

/** Runs a program to its end. Rejects with its output if it fails. */
export const run = promisify(execFile);

/** The program's path, if it is on the PATH or in one of these folders. */
export function findProgram(name: string, folders: readonly string[] = []): string | undefined {
  return [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", ...folders]
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** The program's path: the machine's own copy, or else one from this conda-forge package. */
export async function obtainProgram(name: string, condaPackage: string): Promise<string> {
  return findProgram(name) ?? join(await fetchFromConda(condaPackage), name);
}

/** Installs a conda-forge package, such as `redis-server>=7`, and gives the folder of its programs. */
export async function fetchFromConda(condaPackage: string): Promise<string> {
  const folder = await fetchOnce(condaPackage.replace(/[^\w.-]+/g, "-"), async (prefix) => {
    const micromamba = findProgram("micromamba");
    if (!micromamba) throw new Error("it is not installed, and there is no micromamba to fetch it with");
    await rm(prefix, { recursive: true });
    await run(micromamba, ["create", "--yes", "--quiet", "-p", prefix, "-c", "conda-forge", condaPackage], {
      timeout: FETCH_TIMEOUT_MS,
    });
  });
  return join(folder, "bin");
}

/** The folder `.servers/<name>`, which `fill` is given empty. It runs once, however many processes ask. */
export async function fetchOnce(name: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(FETCHED, name);
  const marker = join(folder, ".complete");
  if (existsSync(marker)) return folder;
  await mkdir(FETCHED, { recursive: true });
  const lock = join(FETCHED, `${name}.lock`);
  await waitUntil(`another process to fetch ${name}`, () => tryLock(lock), FETCH_TIMEOUT_MS);
  try {
    if (existsSync(marker)) return folder;
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder);
    await fill(folder);
    await writeFile(marker, "");
    return folder;
  } finally {
    await rm(lock, { force: true });
  }
}

/** A link is made in one step together with its content, here the holder's process id. */
async function tryLock(lock: string): Promise<boolean> {
  try {
    await symlink(String(process.pid), lock);
    return true;
  } catch {
    if (!isAlive(Number(await readlink(lock)))) await rm(lock, { force: true });
    return false;
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
