import type { Route } from "../../model/routing.js";
import { requireDatabase, withEngine } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { print, printable } from "../terminal.js";

/** With no route, it unpins. */
export async function run({ settings }: Invocation, account: string, route?: Route): Promise<void> {
  requireDatabase(settings);
  await withEngine(settings, (engine) => engine.operations.pin(account, route ?? null));
  await print(printable(`${account} is ${route ? `pinned to ${route}` : "not pinned"}.`));
}
