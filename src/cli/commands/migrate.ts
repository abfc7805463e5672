import { openStore } from "../../backends/open.js";
import { SILENT } from "../../ports/logger.js";
import type { Invocation } from "../setting-flags.js";
import { print } from "../terminal.js";

export async function run({ settings }: Invocation): Promise<void> {
  const { store, migrated } = await openStore(settings, SILENT);
  await store.close();
  const { from, to } = migrated;
  if (from === to) await print(`The database is up to date, at version ${to}.`);
  else if (from === 0) await print(`Created the database, at version ${to}.`);
  else await print(`Upgraded the database from version ${from} to ${to}.`);
}
