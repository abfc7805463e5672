import { describe, expect, it } from "vitest";
import { allPages, idsIn, postsIn, RANKED, STORIES, shapeOf, startFeeds, times } from "../ranking/support.js";
import type { Deployment } from "../support/deployments.js";

export function storyTests(deployment: Deployment): void {
  describe("stories", () => {
    it("folds a burst, across others' posts, until its author pauses", async () => {
      const { feeds, write } = await startFeeds(deployment);
      await write(["ann", 1], ["bob", 2], ["ann", 11], ["ann", 20], ["ann", 31], ["bob", 40]);
      const page = await feeds.timeline("me", STORIES);
      expect(shapeOf(page)).toEqual(["ann1+ann11+ann20", "bob2", "ann31", "bob40"]);
      expect(page.items[0]?.story).toMatchObject({ kind: "burst", count: 3 });
      expect(page.items[1]).not.toHaveProperty("story");
      const single = await allPages(feeds, { ...STORIES, limit: 1 });
      expect(single.map((one) => shapeOf(one))).toEqual(shapeOf(page).map((item) => [item]));
    });

    it("shows a post through whoever still reposts it", async () => {
      const { feeds, write } = await startFeeds(deployment);
      const [repostOf] = await write(["stranger", 999]);
      const [bobs, cats] = await write(["bob", 1, { repostOf }], ["cat", 500, { repostOf }]);
      const original = { id: repostOf };
      const story = { kind: "reposts", count: 2, posts: [{ author: "cat", original }] };
      expect((await feeds.timeline("me", STORIES)).items).toMatchObject([{ author: "bob", original, story }]);
      await feeds.deletePost(bobs as string);
      const { items } = await feeds.timeline("me", STORIES);
      expect(items).toMatchObject([{ author: "cat", original }]);
      expect(items[0]).not.toHaveProperty("story");
      await feeds.deletePost(cats as string);
      expect((await feeds.timeline("me", STORIES)).items).toEqual([]);
    });

    it("keeps quotes apart from reposts, and includes reactions and authors for every post", async () => {
      const { feeds, write, like } = await startFeeds(deployment);
      const [repostOf] = await write(["stranger", 999]);
      const ids = await write(
        ["ann", 1, { repostOf, text: "quote" }],
        ["ann", 2],
        ["bob", 3, { repostOf }],
        ["cat", 4, { repostOf }],
      );
      await like(ids[1], 2);
      const page = await feeds.timeline("me", { ...STORIES, include: ["reactions", "authors"] });
      expect(shapeOf(page)).toEqual(["quote+ann2", "bob+cat"]);
      expect(page.items[0]?.story?.posts[0]?.reactions).toEqual({ like: 2 });
      expect(Object.keys(page.authors ?? {}).sort()).toEqual(["ann", "bob", "cat", "stranger"]);
    });

    it("bounds a story at 50 posts and a page at 1,000, and loses none", async () => {
      const { feeds, write } = await startFeeds(deployment);
      const { newer } = await feeds.timeline("me");
      for (const count of [1_000, 70]) await write(...times(count, (): [string, number] => ["ann", 1]));
      const pages = await allPages(feeds, { ...STORIES, limit: 200 });
      expect(pages.map(({ items }) => items.map((item) => postsIn(item).length))).toEqual([
        times(20, () => 50),
        [50, 20],
      ]);
      expect(idsIn(...pages)).toEqual(idsIn(...(await allPages(feeds, { limit: 200 }))));
      const arrived = await feeds.timeline("me", { ...STORIES, limit: 200, cursor: newer });
      expect([idsIn(arrived).length, arrived.more]).toEqual([1_000, true]);
    });

    it("puts a ranked story where its best post is", async () => {
      const { feeds, write, like } = await startFeeds(deployment, { rankWindow: 4 });
      const ids = await write(["ann", 1], ["bob", 2], ["cat", 3], ["bob", 4], ["dan", 5], ["dan", 6]);
      await like(ids[3], 5);
      const pages = await allPages(feeds, { ...RANKED, ...STORIES, limit: 2 });
      expect(pages.map((page) => shapeOf(page))).toEqual([
        ["bob2+bob4", "ann1"],
        ["cat3", "dan5+dan6"],
      ]);
    });

    it("folds new arrivals, the earliest first, into as many items as were asked for", async () => {
      const { feeds, write } = await startFeeds(deployment);
      const { newer } = await feeds.timeline("me", STORIES);
      await write(["ann", 9], ["bob", 8], ["ann", 7], ["ann", 10], ["cat", 5], ["ann", 4]);
      const first = await feeds.timeline("me", { ...STORIES, limit: 2, cursor: newer });
      expect([shapeOf(first), first.more]).toEqual([["ann7+ann9+ann10", "bob8"], true]);
      const second = await feeds.timeline("me", { ...STORIES, ...RANKED, limit: 2, cursor: first.newer });
      expect([shapeOf(second), second.more]).toEqual([["ann4", "cat5"], false]);
      expect((await feeds.timeline("me", { ...STORIES, cursor: second.newer })).items).toEqual([]);
    });

    it("repeats nothing if its cursor is then used without stories", async () => {
      const { feeds, write } = await startFeeds(deployment);
      await write(["ann", 1], ["bob", 2], ["cat", 3], ["ann", 4], ["dan", 5]);
      const { next } = await feeds.timeline("me", { ...STORIES, limit: 1 });
      expect(shapeOf(...(await allPages(feeds, { cursor: next, limit: 1 })))).toEqual([
        "bob2",
        "cat3",
        "dan5",
      ]);
    });
  });
}
