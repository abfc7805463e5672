import { byPostSchema, reactionPageOptionsSchema } from "../../../model/inputs.js";
import { LINK } from "../../../model/relations.js";
import { type Reaction, reactionPageSchema } from "../../../model/types.js";
import type { PostRow, Range } from "../../../ports/rows.js";
import type { Store } from "../../../ports/store.js";
import { readerOf } from "../../core/access.js";
import { type Entry, entryPage, jsonList } from "../../core/lists/entry-page.js";
import { defineOperation } from "../../core/operation.js";
import { accountsByKey } from "../../core/reads/accounts.js";
import { visiblePost } from "../../core/reads/posts.js";
import type { Reading } from "../../core/reads/reading.js";
import { accessTo } from "../../core/rules/visibility.js";
import type { Uses } from "../../core/services.js";

async function reactionEntries(
  store: Store,
  reading: Reading,
  { id, author }: PostRow,
  onlyKind: string | undefined,
  range: Range,
): Promise<Entry<string>[]> {
  const reactions = await store.reactions.toPost(id, onlyKind, range);
  const givers = [...new Set(reactions.map(({ account }) => account))];
  const [rows, links] = await Promise.all([
    accountsByKey(store, givers),
    reading.viewer ? store.accounts.linksTo(author, givers) : [],
  ]);
  // A kind is free text, and an author's block takes it off the post for everybody.
  for (const { kind, target } of links)
    if (kind === LINK.block || kind === LINK.blockedBy) rows.delete(target);
  return reactions.map(({ account, kind, since }) => {
    const row = rows.get(account);
    const shown = row && accessTo(reading, account, row.private) !== "hidden";
    return { since, row: shown ? JSON.stringify({ account: row.name, kind }) : undefined };
  });
}

export const reactions = defineOperation({
  kind: "read",
  access: "reader",
  summary: "Who reacted to a post, and how; the latest first",
  tag: "Reactions",
  route: "GET /v1/posts/{id:post}/reactions",
  args: ["post", "...options"],
  input: reactionPageOptionsSchema.extend(byPostSchema.shape),
  output: reactionPageSchema,
  run: ({ store, readings }: Uses<"store" | "readings">, principal, input) =>
    readings.run(readerOf(principal, input), async (reading) => {
      const post = await visiblePost(store, reading, input.post);
      return entryPage(
        reading,
        input,
        jsonList<Reaction>((range) => reactionEntries(store, reading, post, input.kind, range)),
      );
    }),
});
