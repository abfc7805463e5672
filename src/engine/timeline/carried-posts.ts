import type { Context } from "../context.js";
import type { View } from "../log/view.js";
import type { Slice } from "../page-json.js";
import { Candidates } from "./candidates.js";
import { emptyPage, type PostQuery, postPage } from "./post-page.js";
import type { Reading } from "./reading.js";
import type { LivePost } from "./rules.js";

/** The posts that one account carries: a list with one source, whose index stands in for an inbox. */
export async function carriedPosts(
  context: Context,
  view: View,
  account: string,
  query: PostQuery,
): Promise<Slice<LivePost>> {
  const { position, accountKeys, indexes } = view;
  const source = accountKeys.get(account) ?? (await accountKeys.load(account));
  if (source === undefined) return emptyPage(position, query.newer);
  const cached: Reading["cached"] = async (below, count) => {
    await indexes.load(source);
    const index = indexes.get(source);
    return index && new Candidates(below, count, index);
  };
  return postPage(
    context,
    { view, position, sources: Uint32Array.of(source), types: query.types, cached },
    query,
  );
}
