import { type ReachOptions, withInboxes } from "../reach.js";
import type { Invocation } from "../setting-flags.js";
import { counted, print } from "../terminal.js";

export async function run(invocation: Invocation<ReachOptions>, accounts: string[]): Promise<void> {
  await withInboxes(invocation, async (deployment) => {
    for (const account of accounts) await deployment.warm(account);
  });
  await print(`Warmed ${counted(accounts.length, "timeline")}.`);
}
