import { LINK } from "../../../model/relations.js";
import type { PostRow } from "../../../ports/rows.js";
import type { Range } from "../../../ports/store.js";
import type { Entry } from "../../core/lists/entry-page.js";
import type { Context } from "../../core/parts.js";
import type { Reading } from "../../core/reads/reading.js";
import { accessTo } from "../../core/rules/visibility.js";
import { accountsByKey } from "../relations/account-lists.js";

export async function reactionEntries(
  context: Context,
  reading: Reading,
  { id, author }: PostRow,
  onlyKind: string | undefined,
  range: Range,
): Promise<Entry[]> {
  const { store } = context;
  const reactions = await store.reactions.toPost(id, onlyKind, range);
  const givers = [...new Set(reactions.map(({ account }) => account))];
  const [rows, links] = await Promise.all([
    accountsByKey(context, givers),
    reading.viewer ? store.accounts.linksTo(author, givers) : [],
  ]);
  // A kind is free text, and an author's block takes it off the post for everybody.
  for (const { kind, target } of links)
    if (kind === LINK.block || kind === LINK.blockedBy) rows.delete(target);
  return reactions.map(({ account, kind, since }) => {
    const row = rows.get(account);
    const shown = row && accessTo(reading, account, row.private) !== "hidden";
    return { since, json: shown ? JSON.stringify({ account: row.name, kind }) : undefined };
  });
}
