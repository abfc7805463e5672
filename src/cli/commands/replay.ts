import { FanlineError } from "../../model/errors.js";
import { requireDatabase, withFeeds } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { counted, print } from "../terminal.js";

export async function run({ settings }: Invocation, ids: string[]): Promise<void> {
  const wrong = ids.find((id) => !/^\d+$/.test(id));
  if (wrong !== undefined) {
    throw new FanlineError(
      "invalid_input",
      `${JSON.stringify(wrong)} is not an id. List them with: fanline dead-letters`,
    );
  }
  requireDatabase(settings);
  const chosen = ids.length > 0 ? [...new Set(ids.map(Number))] : undefined;
  const replayed = await withFeeds(settings, (feeds) => feeds.replayDeadLetters(chosen));
  await print(`Replayed ${counted(replayed, "dead letter")}.`);
  if (chosen && replayed < chosen.length) {
    throw new FanlineError(
      "not_found",
      `${counted(chosen.length - replayed, "id")} matched nothing. List them with: fanline dead-letters`,
    );
  }
}
