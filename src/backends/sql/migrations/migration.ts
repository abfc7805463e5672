import { FanlineError } from "../../../model/errors.js";
import type { Dialect } from "../driver.js";

/** The statements that take the schema from one version to the next. A released one never changes. */
export type Migration = (dialect: Dialect) => string[];

/** What is left to run on a database at this version. A newer database is refused before anything is written. */
export function pendingMigrations(migrations: readonly Migration[], version: number): readonly Migration[] {
  if (version <= migrations.length) return migrations.slice(version);
  throw new FanlineError(
    "incompatible_database",
    `The database has format ${version}, but this version of Fanline knows formats up to ${migrations.length}. ` +
      "It was left untouched. Upgrade Fanline to open it.",
  );
}
