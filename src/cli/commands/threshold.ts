import { requireDatabase, withFeeds } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { counted, print } from "../terminal.js";

export async function run({ settings }: Invocation, followers: number | "reset"): Promise<void> {
  requireDatabase(settings);
  const threshold = followers === "reset" ? null : followers;
  await withFeeds(settings, (feeds) =>
    threshold === null ? feeds.resetThreshold() : feeds.setThreshold(threshold),
  );
  await print(
    threshold === null
      ? "Each process uses the threshold in its settings."
      : `The threshold is ${counted(threshold, "follower")} on every process.`,
  );
}
