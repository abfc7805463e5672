import { requireDatabase, withFeeds } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { print, printable, remark } from "../terminal.js";

export async function run({ settings, options }: Invocation<{ json?: boolean }>): Promise<void> {
  requireDatabase(settings);
  await withFeeds(settings, async (feeds) => {
    let page = await feeds.deadLetters();
    if (page.length === 0) remark("No dead letters.");
    for (; page.length > 0; page = await feeds.deadLetters({ after: page.at(-1)?.id })) {
      const lines = page.map((letter) =>
        options.json ? JSON.stringify(letter) : `${letter.id}  ${letter.time}  ${letter.error}`,
      );
      await print(...lines.map(printable));
    }
  });
}
