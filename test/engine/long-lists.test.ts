import { expect, it } from "vitest";
import { LIMITS } from "../../src/model/limits.js";
import { APPLICATION } from "../../src/model/principal.js";
import type { Page } from "../support/audit.js";
import { feedsOf, writeOne } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { type Node, startWorld } from "../support/world.js";

async function pagesOf(node: Node, options: object): Promise<Page[]> {
  const page: Page = await feedsOf(node.engine).timeline("bob", options);
  const cursor = page.more ? page.newer : page.next;
  return cursor ? [page, ...(await pagesOf(node, { ...options, cursor }))] : [page];
}

const textsOf = (pages: Page[]) => pages.map(({ items }) => items.map(({ text }) => text));

it("ends a page short when the scan budget runs out, and goes on from there", async () => {
  const { node } = await startWorld(SQLITE);
  const { page } = await node.read("bob");
  await node.post("bob", "first", { type: "rare" });
  for (let batch = 0; batch < 12; batch++)
    await feedsOf(node.engine).batch(Array(1_000).fill({ op: "post", author: "bob" }));
  await node.post("bob", "last", { type: "rare" });
  expect(textsOf(await pagesOf(node, { types: ["rare"] }))).toEqual([["last"], ["first"]]);
  expect(textsOf(await pagesOf(node, { types: ["rare"], cursor: page.newer }))).toEqual([
    ["first"],
    ["last"],
  ]);
});

it("keeps 100,000 posts on one timestamp in the order of their arrival", async () => {
  const { node } = await startWorld(SQLITE);
  const createdAt = "2015-10-21T16:29:00.000Z";
  const texts = Array.from({ length: 100_000 }, (_, at) => `${at}`);
  for (let at = 0; at < texts.length; at += 5_000) {
    await node.engine.importRecords(
      APPLICATION,
      texts.slice(at, at + 5_000).map((text) => ({ kind: "post", author: "bob", text, createdAt })),
    );
  }
  await node.post("bob", "live", { createdAt });
  const pages = await pagesOf(node, { limit: 200 });
  expect(textsOf(pages).flat().join() === ["live", ...texts.toReversed()].join()).toBe(true);
  expect(new Set(pages.flatMap(({ items }) => items.map((item) => item.createdAt)))).toEqual(
    new Set([createdAt]),
  );
});

it("refuses a reply below more authors than a chain takes, and says so", async () => {
  const { node } = await startWorld(SQLITE, { worker: false });
  const link = (at: number) => ({ author: `author ${at}`, externalId: "link" });
  const reply = (at: number, to = at - 1) => ({ op: "post", ...link(at), replyTo: link(to) });
  const most = LIMITS.threadAudiences;
  await writeOne(node.engine, { op: "post", ...link(0) });
  await feedsOf(node.engine).batch(Array.from({ length: most }, (_, at) => reply(at + 1)));
  await expect(writeOne(node.engine, reply(most + 1))).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringMatching(/at most 1000 authors.*reply to an earlier post/),
  });
  expect(await writeOne(node.engine, reply(most + 1, most - 1))).toMatchObject({ changed: true });
});
