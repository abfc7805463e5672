import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { DATABASE_FILE } from "../backends/sqlite/driver.js";
import type { FeedApi, OperatorApi } from "../engine/api.js";
import type { Engine } from "../engine/engine.js";
import { methodsOf } from "../library/methods.js";
import { openEngine } from "../library/open-engine.js";
import { FanlineError } from "../model/errors.js";
import { APPLICATION } from "../model/principal.js";
import { SILENT } from "../ports/logger.js";
import type { Settings } from "../settings/definitions.js";

export function hasEmbeddedDatabase({ dataDir }: Settings): boolean {
  return existsSync(join(dataDir, DATABASE_FILE));
}

/** A command that only reads must not answer a mistyped folder with an empty result, nor leave a database there. */
export function requireDatabase(settings: Settings): void {
  if (settings.databaseUrl || hasEmbeddedDatabase(settings)) return;
  throw new FanlineError(
    "invalid_setting",
    `There is no database in ${resolve(settings.dataDir)}. Name its folder with --data-dir, or make one with fanline serve or fanline import.`,
  );
}

export async function refuseDatabaseFile(file: string, dataDir: string): Promise<void> {
  const [path, folder] = await Promise.all(
    [file, dataDir].map((each) => realpath(each).catch(() => undefined)),
  );
  if (path && dirname(path) === folder && basename(path).startsWith(DATABASE_FILE)) {
    throw new FanlineError("invalid_input", `${file} is part of the database itself. Name another file.`);
  }
}

/** Takes no share of the workers' jobs, which it would soon abandon. Failures reach the caller, so nothing is logged. */
export async function withEngine<Result>(
  settings: Settings,
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const engine = await openEngine({ ...settings, worker: false }, SILENT);
  try {
    return await work(engine);
  } finally {
    await engine.close();
  }
}

/** The same, through the library's methods. */
export function withFeeds<Result>(
  settings: Settings,
  work: (feeds: FeedApi & OperatorApi) => Promise<Result>,
): Promise<Result> {
  return withEngine(settings, (engine) => work(methodsOf(engine, APPLICATION)));
}
