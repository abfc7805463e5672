import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { LIMITS } from "../../src/model/limits.js";
import { openParts } from "../events/support.js";
import { feedsOf } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";

const LONG = "雪".repeat(LIMITS.textBytes / 3 - 10);
/** Enough of them to fill a page one and a half times. */
const COUNT = Math.ceil((1.5 * LIMITS.pageBytes) / LIMITS.textBytes);
const many = (count, write) => Array.from({ length: count }, (_, at) => write(at));

let parts: Awaited<ReturnType<typeof openParts>>;
let site: object;
let start: string;
const expected: Record<string, string[]> = {};

beforeAll(async () => {
  site = await SQLITE.fresh();
  parts = await openParts(site);
  const { feeds } = parts;
  const post = async (writes) => (await feeds.batch(writes)).map(({ post }) => post.id);
  start = (await feeds.timeline("nobody")).newer;
  await feeds.follow("long posts", "wordy");
  expected["long posts"] = await post(
    many(600, () => ({ op: "post", author: "wordy", text: LONG, notify: ["named"] })),
  );
  await feeds.follow("reposts", "echo");
  expected.reposts = await post(
    many(1_000, (externalId) => ({
      op: "post",
      author: "echo",
      externalId,
      repostOf: expected["long posts"][0],
    })),
  );
  await feeds.batch(many(COUNT, (at) => ({ op: "updateAccount", account: `vain ${at}`, data: LONG })));
  await feeds.batch(many(COUNT, (at) => ({ op: "follow", follower: "authors", followee: `vain ${at}` })));
  expected.authors = await post(many(COUNT, (at) => ({ op: "post", author: `vain ${at}` })));
});
afterAll(() => parts.engine.close());

/** The ids on every page, each of which must be within the budget. */
async function walk(read, cursor?: string): Promise<string[]> {
  const text = JSON.stringify(await read({ limit: LIMITS.pageItems, cursor }));
  expect(Buffer.byteLength(text)).toBeLessThan(LIMITS.pageBytes + 1_000);
  const { items, next, newer, more } = JSON.parse(text);
  const ids = items.flatMap((item) => [item, ...(item.story?.posts ?? [])]).map(({ id }) => id);
  const onward = more ? newer : next;
  if (onward) expect(text.length).toBeGreaterThan(LIMITS.pageBytes / 10);
  return onward ? ids.concat(await walk(read, onward)) : ids;
}

it.each([
  ["long posts", {}],
  ["long posts", { order: "ranked" }],
  ["reposts", { group: "stories" }],
  ["reposts", { group: "stories", order: "ranked" }],
  ["authors", { include: ["authors"] }],
  ["authors", { include: ["authors"], group: "stories" }],
])("keeps pages of %s with %o within the budget, and gives each post once", async (reader, options) => {
  const read = (page) => feedsOf(parts.engine).timeline(reader, { ...options, ...page });
  for (const cursor of "order" in options ? [undefined] : [undefined, start])
    expect((await walk(read, cursor)).sort()).toEqual(expected[reader]);
});

it("does the same for lists of accounts and of notifications", async () => {
  const reads = parts.feeds;
  await waitUntil(
    "notifications",
    async () => (await reads.notifications("named", { limit: 1 })).unread === 600,
  );
  for (const [read, count] of [
    [(page) => reads.following("authors", page), COUNT],
    [(page) => reads.notifications("named", page), 600],
  ] as const) {
    for (const cursor of [undefined, start]) {
      const ids = await walk(read, cursor);
      expect([ids.length, new Set(ids).size]).toEqual([count, count]);
    }
  }
});

it("loads little more than fits in the page", async () => {
  const { engine, store } = await openParts({ ...site, worker: false });
  onTestFinished(() => engine.close());
  const byId = vi.spyOn(store.posts, "byId");
  await feedsOf(engine).timeline("long posts", { group: "stories", cursor: start });
  const loaded = (whole: boolean) => byId.mock.calls.flatMap(([ids, most]) => (!most === whole ? ids : []));
  expect(loaded(false).length).toBeLessThan(300);
  expect(loaded(true).length).toBeLessThan(COUNT);
});
