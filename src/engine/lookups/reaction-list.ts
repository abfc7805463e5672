import type { PostId } from "../../model/post-id.js";
import type { Range } from "../../ports/store.js";
import type { Context } from "../context.js";
import type { Reading } from "../rules/reading.js";
import { accessTo } from "../rules/visibility.js";
import { accountsByKey } from "./account-lists.js";
import type { Entry } from "./entry-page.js";

export async function reactionEntries(
  context: Context,
  reading: Reading,
  post: PostId,
  onlyKind: string | undefined,
  range: Range,
): Promise<Entry[]> {
  const reactions = await context.store.reactions.toPost(post, onlyKind, range);
  const rows = await accountsByKey(
    context,
    reactions.map(({ account }) => account),
  );
  return reactions.map(({ account, kind, since }) => {
    const row = rows.get(account);
    const shown = row && accessTo(reading, account, row.private) !== "hidden";
    return { since, json: shown ? JSON.stringify({ account: row.name, kind }) : undefined };
  });
}
