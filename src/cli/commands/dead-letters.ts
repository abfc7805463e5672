import { requireDatabase, withEngine } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { print, printable, remark } from "../terminal.js";

export async function run({ settings, options }: Invocation<{ json?: boolean }>): Promise<void> {
  requireDatabase(settings);
  await withEngine(settings, async (engine) => {
    let page = await engine.deadLetters();
    if (page.length === 0) remark("No dead letters.");
    for (; page.length > 0; page = await engine.deadLetters({ after: page.at(-1)?.id })) {
      const lines = page.map((letter) =>
        options.json ? JSON.stringify(letter) : `${letter.id}  ${letter.time}  ${letter.error}`,
      );
      await print(...lines.map(printable));
    }
  });
}
