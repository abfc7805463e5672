import { requireDatabase, withFeeds } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { print } from "../terminal.js";

export async function run({ settings }: Invocation, value: "true" | "false"): Promise<void> {
  requireDatabase(settings);
  await withFeeds(settings, (feeds) => feeds.setDefaultPrivate(value === "true"));
  await print(
    value === "true"
      ? "New accounts start private."
      : "New accounts start public, until a process starts with FANLINE_DEFAULT_PRIVATE=true.",
  );
}
