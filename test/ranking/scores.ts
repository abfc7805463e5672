import { describe, expect, it, vi } from "vitest";
import { feedsOf } from "../support/calls.js";
import type { Deployment } from "../support/deployments.js";
import { startWorld } from "../support/world.js";
import { allPages, idsIn, RANKED, shapeOf, startFeeds, times } from "./support.js";

export function scoreTests(deployment: Deployment): void {
  describe("the built-in scorer", () => {
    it("lifts a post by its engagement, until it is too old", async () => {
      const { feeds, write, like } = await startFeeds(deployment);
      const [, liked, stale] = await write(["ann", 1], ["bob", 60], ["cat", 3_000]);
      expect(shapeOf(await feeds.timeline("me", RANKED))).toEqual(["ann1", "bob60", "cat3000"]);
      await like(liked, 3);
      await like(stale, 50);
      expect(shapeOf(await feeds.timeline("me", RANKED))).toEqual(["bob60", "ann1", "cat3000"]);
      expect(shapeOf(await feeds.timeline("me", { order: "time" }))).toEqual(["ann1", "bob60", "cat3000"]);
    });

    it("gives a bare repost its original's counts, and a quote its own", async () => {
      const { feeds, write, like } = await startFeeds(deployment);
      const [repostOf] = await write(["stranger", 90]);
      await like(repostOf, 5);
      await write(["ann", 1], ["bob", 2, { repostOf, text: "quote" }], ["cat", 3, { repostOf }]);
      expect(shapeOf(await feeds.timeline("me", RANKED))).toEqual(["cat", "ann1", "quote"]);
    });

    it("lifts the authors that the reader reacts to, replies to and reposts", async () => {
      const { feeds, write } = await startFeeds(deployment, { rankWindow: 4 });
      const [bobs, cats, dans] = await write(["bob", 900], ["cat", 900], ["dan", 900]);
      await write(["ann", 1], ["bob", 2], ["cat", 3], ["dan", 4]);
      const order = async () => shapeOf(await feeds.timeline("me", { ...RANKED, limit: 4 }));
      await feeds.react(dans as string, "like", "me");
      expect(await order()).toEqual(["dan4", "ann1", "bob2", "cat3"]);
      const [reply] = await write(["me", 800, { replyTo: cats }], ["me", 800, { repostOf: bobs }]);
      expect(await order()).toEqual(["bob2", "cat3", "dan4", "ann1"]);
      await feeds.deletePost(reply as string);
      await feeds.unreact(dans as string, "like", "me");
      expect(await order()).toEqual(["bob2", "ann1", "cat3", "dan4"]);
    });

    it("keeps one author from filling a page, however old the others' posts are", async () => {
      const { feeds, write } = await startFeeds(deployment);
      await write(...times(30, (at): [string, number] => ["ann", at]), ["bob", 100_000], ["cat", 200_000]);
      const { items } = await feeds.timeline("me", { ...RANKED, limit: 8 });
      expect(items.map(({ author }) => author).join()).toBe("ann,ann,bob,ann,ann,cat,ann,ann");
    });

    it("ranks posts that are years old", async () => {
      const { feeds, write, like } = await startFeeds(deployment);
      await like((await write(["ann", 5_000_000], ["bob", 5_000_001]))[1], 1);
      expect(shapeOf(await feeds.timeline("me", RANKED))).toEqual(["bob5000001", "ann5000000"]);
    });

    it("is time order with every weight turned off", async () => {
      const { feeds, write, like } = await startFeeds(deployment, {
        rankEngagement: 0,
        rankAffinity: 0,
        rankAuthorDecay: 1,
      });
      const ids = await write(["ann", 1], ["ann", 2], ["ann", 2], ["ann", 3], ["bob", 4]);
      await like(ids[4], 9);
      await feeds.react(ids[4] as string, "like", "me");
      expect(idsIn(...(await allPages(feeds, RANKED)))).toEqual(idsIn(await feeds.timeline("me")));
    });

    it("explains a score's parts, for posts in the window", async () => {
      const { feeds, write, like } = await startFeeds(deployment, { rankWindow: 2 });
      const [first, second, older] = (await write(["ann", 0], ["ann", 360], ["bob", 999])) as [
        string,
        string,
        string,
      ];
      await like(first, 6);
      await feeds.react(first, "like", "me");
      expect((await feeds.explain("me", first)).score).toMatchObject({
        rank: 1,
        engagement: 3,
        affinity: 1,
        diversity: 1,
        scorer: "built_in",
        signals: { reactions: 7, replies: 0, reposts: 0, interactions: 1 },
      });
      expect((await feeds.explain("me", second)).score).toMatchObject({
        rank: 2,
        recency: expect.closeTo(0.5),
        diversity: 0.5,
        total: expect.closeTo((1 + 0 + 1) * 0.5 * 0.5),
      });
      expect(await feeds.explain("me", older)).not.toHaveProperty("score");
      expect(await feeds.explain("stranger", first)).not.toHaveProperty("score");
    });

    it("reads nothing from the store but the log, once warm", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("me", "ann");
      const ids = await node.posts("ann", 120);
      await feedsOf(node.engine).batch([
        { op: "react", post: ids[110], kind: "like", account: "me" },
        { op: "post", author: "me", replyTo: ids[111], text: "Yes" },
      ]);
      await node.settled();
      // The first read builds the inbox, and the second loads what a merge needs beside it.
      await feedsOf(node.engine).timeline("me", RANKED);
      const warm = await feedsOf(node.engine).timeline("me", RANKED);
      const { posts, reactions, accounts } = node.store;
      const spies = [posts, reactions, accounts].flatMap(spyOnAll);
      expect(idsIn(await feedsOf(node.engine).timeline("me", RANKED))).toEqual(idsIn(warm));
      expect(spies.filter(({ mock }) => mock.calls.length > 0)).toEqual([]);
      await feedsOf(node.engine).getAccount("ann");
      expect(spies.some(({ mock }) => mock.calls.length > 0)).toBe(true);
    });
  });
}

function spyOnAll(reader: object) {
  const methods = reader as Record<string, () => unknown>;
  const names = [reader, Object.getPrototypeOf(reader)].flatMap(Object.getOwnPropertyNames);
  return names
    .filter((name) => !(name in {}) && typeof methods[name] === "function")
    .map((name) => vi.spyOn(methods, name));
}
