import type { Route } from "../../model/routing.js";
import { requireDatabase, withFeeds } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { print, printable } from "../terminal.js";

/** With no route, it unpins. */
export async function run({ settings }: Invocation, account: string, route?: Route): Promise<void> {
  requireDatabase(settings);
  await withFeeds(settings, (feeds) => (route ? feeds.pin(account, route) : feeds.unpin(account)));
  await print(printable(`${account} is ${route ? `pinned to ${route}` : "not pinned"}.`));
}
