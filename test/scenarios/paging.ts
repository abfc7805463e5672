import { describe, expect, it } from "vitest";
import { APPLICATION } from "../../src/model/principal.js";
import type { Page } from "../support/audit.js";
import { feedsOf, writeOne } from "../support/calls.js";
import type { Deployment } from "../support/deployments.js";
import type { Write } from "../support/oracle.js";
import { waitUntil } from "../support/servers/process.js";
import { startWorld } from "../support/world.js";

export function pagingScenarios(deployment: Deployment): void {
  async function adaFollowsBob(inboxSize = 800) {
    const { world, node } = await startWorld(deployment, { inboxSize });
    await node.follow("ada", "bob");
    await node.warm("ada");
    return { world, node };
  }

  describe("paging", () => {
    it("reaches the posts behind 200 deleted ones", async () => {
      const { node } = await adaFollowsBob(100);
      const ids = await node.posts("bob", 205);
      await node.write(...ids.slice(5).map((post): Write => ({ op: "deletePost", post })));
      expect((await node.read("ada")).texts).toEqual(["bob 4", "bob 3", "bob 2", "bob 1", "bob 0"]);
    });

    it("keeps a cursor's place while 1,000 posts overflow the inbox, its post goes, and the engine restarts", async () => {
      const { node } = await adaFollowsBob(50);
      await node.posts("bob", 30);
      const { older, page } = await node.read("ada", { limit: 10 });
      const { items } = (await node.read("ada", { limit: 10 }, older)).page;
      await node.posts("bob", 1_000);
      await node.write({ op: "deletePost", post: page.items[9]?.id as string });
      await node.settled();
      expect((await node.read("ada", { limit: 10 }, older)).page.items).toEqual(items);
      expect((await (await node.restart()).read("ada", { limit: 10 }, older)).page.items).toEqual(items);
    });

    it("gives 30 arrivals once each to a poll of 20", async () => {
      const { node } = await adaFollowsBob();
      const { newer } = await node.read("ada");
      await node.posts("bob", 30);
      const first = await node.read("ada", {}, newer);
      const second = await node.read("ada", {}, first.newer);
      expect([first.page.more, second.page.more]).toEqual([true, false]);
      expect([...second.texts, ...first.texts]).toEqual(
        Array.from({ length: 30 }, (_, at) => `bob ${29 - at}`),
      );
      expect((await node.read("ada", {}, second.newer)).texts).toEqual([]);
    });

    it("gives each new follower once to a poll of the list", async () => {
      const { node } = await adaFollowsBob();
      let page: Page<{ id: string }> = await feedsOf(node.engine).followers("bob");
      for (const follower of ["cy", "di", "eve"]) await node.follow(follower, "bob");
      for (const expected of [["di", "cy"], ["eve"], []]) {
        page = await feedsOf(node.engine).followers("bob", { limit: 2, cursor: page.newer });
        expect(page.items.map(({ id }) => id)).toEqual(expected);
        expect(page.more).toBe(expected.length === 2);
      }
    });

    it("gives each of 100 posts on one timestamp once, in pages of 7", async () => {
      const { node } = await adaFollowsBob(30);
      await node.posts("bob", 100, { createdAt: "2020-02-02T02:02:02.002Z" });
      await node.settled();
      expect(await node.readAll("ada", { limit: 7 })).toEqual(
        Array.from({ length: 100 }, (_, at) => `bob ${99 - at}`),
      );
    });

    it("sorts imported history into its year, with no arrival and no event", async () => {
      const { node } = await adaFollowsBob();
      await node.post("bob", "2009", { createdAt: "2009-01-01T00:00:00Z" });
      await node.post("bob", "today");
      const { newer } = await node.read("ada");
      const events: string[] = [];
      await node.engine
        .subscriptions(APPLICATION)
        .subscribe("audit", (batch) => events.push(...batch.map(({ type }) => type)));
      await node.import([{ kind: "post", author: "bob", text: "2010", createdAt: "2010-06-01T00:00:00Z" }]);
      expect(await node.readAll("ada")).toEqual(["today", "2010", "2009"]);
      expect((await node.read("ada", {}, newer)).texts).toEqual([]);
      await node.unfollow("ada", "bob");
      await waitUntil("an event", () => events.length > 0);
      expect(events).toEqual(["follow.deleted"]);
    });

    it("takes times back to the first millisecond of 1970", async () => {
      const { node } = await adaFollowsBob(2);
      for (const text of ["a", "b", "c"]) {
        await node.post("bob", text, { createdAt: "1970-01-01T00:00:00Z" });
        await node.warm("ada");
      }
      expect(await node.readAll("ada", { limit: 1 })).toEqual(["c", "b", "a"]);
      expect(await node.readAll("ada", { before: "1970-01-01T00:00:00Z" })).toEqual([]);
      expect(await node.readAll("ada", { before: "1970-01-01T00:00:00.001Z" })).toHaveLength(3);
    });

    it("skips neither of two writers that commit in the opposite order to their start", async () => {
      const { world, node } = await adaFollowsBob();
      const other = await world.start();
      const { newer } = await node.read("ada");
      const slow = other.tap.hold("store.write", "before");
      const writing = writeOne(other.engine, { op: "post", author: "bob", text: "started first" });
      await slow.reached;
      await node.post("bob", "started second");
      const early = await node.read("ada", {}, newer);
      slow.release();
      world.oracle.apply({ op: "post", author: "bob", text: "started first" }, (await writing).post);
      expect(early.texts).toEqual(["started second"]);
      expect((await node.read("ada", {}, early.newer)).texts).toEqual(["started first"]);
    });

    it("counts 20 identical unfollows at the threshold as one", async () => {
      const { world, node } = await startWorld(deployment, { threshold: 1 });
      const other = await world.start({ threshold: 1 });
      await node.follow("ada", "bob");
      await node.follow("cy", "bob");
      const unfollow = { op: "unfollow", follower: "ada", followee: "bob" };
      const outcomes = await Promise.all(
        Array.from({ length: 20 }, (_, at) => writeOne((at % 2 ? node : other).engine, unfollow)),
      );
      expect(outcomes.filter(({ changed }) => changed)).toHaveLength(1);
      expect((await feedsOf(node.engine).getAccount("bob")).followerCount).toBe(1);
      expect((await feedsOf(node.engine).getAccount("ada")).followingCount).toBe(0);
    });
  });
}
