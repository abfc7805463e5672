import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { FanlineError, messageOf } from "../model/errors.js";
import { DEFINITIONS } from "../settings/definitions.js";

/** A link appears whole and never replaces a file, so of two processes that start at once, one's key serves both. */
async function createKeyFile(file: string): Promise<void> {
  const draft = `${file}.${randomBytes(8).toString("hex")}.tmp`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flag: "wx", flush: true });
    await link(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
}

/** The key in this file, which is made if there is none. */
export async function keptAdminKey(file: string): Promise<string> {
  let text: string;
  try {
    if (!existsSync(file)) await createKeyFile(file);
    text = await readFile(file, "utf8");
  } catch (cause) {
    const detail = `Cannot keep the admin key in ${file} (${messageOf(cause)}); fix that, or set FANLINE_ADMIN_KEY`;
    throw new FanlineError("invalid_setting", detail, { cause });
  }
  const { kind } = DEFINITIONS.adminKey;
  const key = kind.read(text.trim());
  if (key) return key;
  throw new FanlineError("invalid_setting", `${file} must hold ${kind.expects}; delete it to get a new key`);
}
