import { expect, it, vi } from "vitest";
import type { Scorer } from "../../src/model/timeline.js";
import { SILENT } from "../../src/ports/logger.js";
import { SQLITE } from "../support/deployments.js";
import { allPages, RANKED, STORIES, shapeOf, startFeeds } from "./support.js";

async function withScorer(scorer: Scorer, scorerTimeout = "1m") {
  const warn = vi.fn();
  const started = await startFeeds(SQLITE, { scorer, scorerTimeout, logger: { ...SILENT, warn } });
  const ids = await started.write(["ann", 1], ["ann", 2], ["bob", 3]);
  return { ...started, ids, warn };
}

it("is asked once for all of a cursor's pages, with copies of the posts and their signals", async () => {
  const scorer = vi.fn<Scorer>(async (candidates) => {
    for (const { post } of candidates) post.author = "changed";
    return Float32Array.from(candidates, ({ signals }) => signals.ageMs - 1e6);
  });
  const { feeds, like, ids } = await withScorer(scorer);
  await like(ids[0], 2);
  const pages = await allPages(feeds, { ...RANKED, limit: 1 });
  expect(shapeOf(...pages)).toEqual(["bob3", "ann2", "ann1"]);
  expect(pages[0]).toMatchObject({ items: [{ author: "bob" }] });
  expect(pages[0]).not.toHaveProperty("fallback");
  expect(scorer).toHaveBeenCalledOnce();
  expect(scorer.mock.calls[0]).toMatchObject([
    [{ post: { id: ids[0], text: "ann1" }, signals: { reactions: 2 }, score: expect.any(Number) }, {}, {}],
    { account: "me" },
  ]);
  const { score } = await feeds.explain("me", ids[2] as string);
  expect(score).toMatchObject({ rank: 1, scorer: "custom", total: (score?.signals.ageMs as number) - 1e6 });
});

it("is not asked about an empty timeline, a page in time order, or new arrivals", async () => {
  const scorer = vi.fn<Scorer>();
  const { feeds, write } = await withScorer(scorer);
  await feeds.follow("loner", "nobody");
  expect((await feeds.timeline("loner", RANKED)).items).toEqual([]);
  const { newer } = await feeds.timeline("me");
  await write(["cat", 0]);
  expect(shapeOf(await feeds.timeline("me", { ...RANKED, cursor: newer }))).toEqual(["cat0"]);
  expect(scorer).not.toHaveBeenCalled();
});

it.each<[string, () => unknown]>([
  ["throws", () => JSON.parse("private words")],
  ["rejects", () => Promise.reject(new Error("private words"))],
  ["gives nothing", () => undefined],
  ["gives too few", () => [1, 2]],
  ["gives too many", () => [1, 2, 3, 4]],
  ["gives NaN", () => [1, 2, Number.NaN]],
  ["gives Infinity", () => [1, 2, Infinity]],
  ["gives strings", () => ["1", "2", "3"]],
  ["gives holes", () => new Array(3)],
])("falls back to time order if it %s, and logs that once", async (_, scorer) => {
  const { feeds, warn } = await withScorer(scorer as Scorer);
  const pages = await allPages(feeds, { ...RANKED, limit: 2 });
  expect(shapeOf(...pages)).toEqual(["ann1", "ann2", "bob3"]);
  expect(pages[0]?.fallback).toBe("scorer_failed");
  expect(shapeOf(await feeds.timeline("me", { ...RANKED, ...STORIES }))).toEqual(["ann1+ann2", "bob3"]);
  expect(warn).toHaveBeenCalledOnce();
  expect(JSON.stringify(warn.mock.calls)).not.toContain("private");
});

it("stops waiting for a late one, and aborts it", async () => {
  const aborted = vi.fn();
  const { feeds } = await withScorer(
    (_, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(aborted()))),
    "20ms",
  );
  const page = await feeds.timeline("me", RANKED);
  expect([page.fallback, shapeOf(page)]).toEqual(["scorer_late", ["ann1", "ann2", "bob3"]]);
  expect(aborted).toHaveBeenCalledOnce();
});
