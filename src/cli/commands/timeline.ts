import type { PostPageOptions } from "../../model/inputs.js";
import type { Json, Post } from "../../model/types.js";
import { requireDatabase, withFeeds } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { print, printable, remark } from "../terminal.js";

function bodyOf(text: string | undefined, data: Json | undefined): string[] {
  return [...(text?.split(/\r?\n/) ?? []), ...(data === undefined ? [] : [JSON.stringify(data)])];
}

/** What a user wrote is indented, so that it cannot pass for the heading of another post. */
function linesOf({ id, author, createdAt, type, text, data, editedAt, replyTo, original }: Post): string[] {
  const notes = [
    type && `[${type}]`,
    editedAt && "(edited)",
    replyTo && `(reply to #${replyTo})`,
    original && `(repost of #${original.id} by ${original.author})`,
  ];
  const heading = [createdAt, author, ...notes, `#${id}`].filter(Boolean).join("  ");
  const body = [...bodyOf(text, data), ...bodyOf(original?.text, original?.data).map((line) => `> ${line}`)];
  return [heading, ...body.map((line) => `    ${line.replaceAll("\t", "    ")}`)].map(printable);
}

export async function run(
  { settings, options }: Invocation<PostPageOptions & { json?: boolean }>,
  account: string,
): Promise<void> {
  requireDatabase(settings);
  const { limit, cursor, before, types } = options;
  const page = await withFeeds(settings, (feeds) =>
    feeds.timeline(account, { limit, cursor, before, types }),
  );
  if (options.json) return print(printable(JSON.stringify(page)));

  const { items, next, newer, more } = page;
  if (items.length === 0) remark("No posts.");
  else await print(items.flatMap(linesOf).join("\n"));
  if (more) remark(`More have arrived: --cursor ${newer}`);
  else if (next) remark(`Older posts: --cursor ${next}`);
}
