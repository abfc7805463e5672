// Checks of every read that is not a page of posts. No write may overlap them.

import { deepStrictEqual, ok } from "node:assert";
import type { Engine } from "../../src/engine/engine.js";
import { isRightPost, type Page } from "./audit.js";
import { feedsOf } from "./calls.js";
import { accessTo, originalOf, reactionsShown, whyNotInTimeline } from "./oracle/rules.js";
import { NOW } from "./oracle/state.js";
import { compact, viewpointOf } from "./oracle/types.js";
import type { Oracle, Viewer } from "./oracle.js";

const MOST_PAGES = 100;

/** The answer, or the code of the refusal. */
const answerOf = (reading: Promise<unknown>) => reading.catch((error) => error.code ?? Promise.reject(error));

async function walk(
  read: (page: { limit: number; cursor?: string }) => Promise<Page>,
): Promise<object[] | string> {
  const items: object[] = [];
  for (let pages = 0, cursor: string | null | undefined; cursor !== null; pages++) {
    ok(pages < MOST_PAGES, "The list does not end");
    const page: Page | string = await answerOf(read({ limit: 2, cursor }));
    if (typeof page === "string") return page;
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

/** An account, its lists, and how the viewer stands to it. */
export async function checkAccount(
  engine: Engine,
  oracle: Oracle,
  name: string,
  viewer?: Viewer,
): Promise<void> {
  const reads = feedsOf(engine);
  const settled = (account: object | string) =>
    oracle.purging && typeof account === "object" && "postCount" in account
      ? { ...account, followerCount: "trailing", followingCount: "trailing", postCount: "trailing" }
      : account;
  const own = oracle.account(name, viewer === name ? undefined : viewer);
  deepStrictEqual(
    settled(await answerOf(reads.getAccount(name, viewpointOf(viewer)))),
    settled(own ?? "not_found"),
  );
  const closed = oracle.account(name)?.private;
  deepStrictEqual(
    settled(await answerOf(reads.getAccount(name))),
    settled(closed ? "forbidden" : oracle.account(name, null)),
  );

  const open = accessTo(oracle.viewer(viewer), oracle.state.peek(name)) === "open";
  for (const list of ["followers", "following", "requests", "mutes", "blocks"]) {
    const found = await walk((page) => reads[list](name, { ...page, ...viewpointOf(viewer) }));
    const expected = (open ? oracle.list(name, list) : []).flatMap((id) => {
      const blocker = oracle.state.peek(id).has("block", oracle.state.peek(name));
      const bare = blocker ? { id } : { id, private: oracle.account(id)?.private };
      const named = list === "mutes" || list === "blocks" ? bare : [];
      return oracle.account(id, viewer) ?? named;
    });
    const forbidden = !list.startsWith("follow") && viewer !== undefined && viewer !== name;
    deepStrictEqual(
      { list, items: typeof found === "string" ? found : found.map(settled) },
      { list, items: forbidden ? "forbidden" : expected.map(settled) },
    );
  }
  if (!viewer) return;
  deepStrictEqual(await reads.getFollow(viewer, name, { viewer }), {
    following: oracle.list(viewer, "following").includes(name),
    pending: oracle.list(name, "requests").includes(viewer),
  });
}

/** A post with its counts and authors, who has reacted to it, and why it is or is not in the viewer's timeline. */
export async function checkPost(engine: Engine, oracle: Oracle, id: string, viewer?: Viewer): Promise<void> {
  const reads = feedsOf(engine);
  const [entry, rules] = [oracle.visible(id, viewer), oracle.viewer(viewer)];
  const answer = await answerOf(
    reads.getPost(id, { ...viewpointOf(viewer), include: ["reactions", "authors"] }),
  );
  const reactions = await walk((page) => reads.reactions(id, { ...page, ...viewpointOf(viewer) }));
  if (entry) {
    const { authors, ...post } = answer;
    ok(
      isRightPost(oracle, post, entry, { viewer, shownAt: [NOW], talliedAt: [NOW] }),
      `${viewer} got ${JSON.stringify(answer)} for ${id}`,
    );
    const profiles = [entry, originalOf(entry, rules) ?? entry].map(({ author: { name } }) => {
      const account: { private?: boolean; data?: unknown } = { ...oracle.account(name, viewer) };
      return [name, compact({ id: name, private: account.private, data: account.data })];
    });
    deepStrictEqual(authors, Object.fromEntries(profiles));
    const seen = reactionsShown(rules, entry);
    deepStrictEqual(
      reactions,
      seen.map(({ account, kind }) => ({ account: account.name, kind })),
    );
  } else deepStrictEqual([answer, reactions], ["not_found", "not_found"]);

  const known = oracle.state.find(id);
  const unstated = oracle.visible(id, null) ? id : oracle.visible(id) ? "forbidden" : "not_found";
  const got = await answerOf(reads.getPost(id));
  deepStrictEqual(got.id ?? got, unstated);
  if (!viewer || !known) return;
  const reasons = whyNotInTimeline(rules, known);
  const welcome =
    known.author === rules ? "own" : rules.follows(known.author) ? "follows_author" : "follows_feed";
  const { visible, reason } = await reads.explain(viewer, id);
  deepStrictEqual(visible, reasons.length === 0, `explain says ${reason}, against [${reasons}]`);
  ok((visible ? [welcome] : reasons).includes(reason), `explain says ${reason}, against [${reasons}]`);
}
