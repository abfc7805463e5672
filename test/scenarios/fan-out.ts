import { describe, expect, it } from "vitest";
import type { Deployment } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

export function fanOutScenarios(deployment: Deployment): void {
  describe("fan-out", () => {
    it("shows a post exactly once though its fan-out is overtaken by a celebrity's post", async () => {
      const { node } = await startWorld(deployment, { threshold: 1 });
      await node.follow("ada", "bob", "star");
      await node.follow("fan", "star");
      await node.warm("ada");
      const { newer } = await node.read("ada");
      const push = node.tap.hold("inboxes.push", "before");
      await node.post("bob", "held");
      await push.reached;
      await node.post("star", "later");
      const during = await node.read("ada", {}, newer);
      push.release();
      await node.settled();
      expect(during.texts).toEqual(["later", "held"]);
      expect((await node.read("ada", {}, during.newer)).texts).toEqual([]);
      expect(await node.readAll("ada")).toEqual(["later", "held"]);
    });

    it("carries ids above 2^53 unchanged", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      await node.warm("ada");
      // Neighbours, which a double could not tell apart.
      const ids = await node.posts("bob", 3);
      expect(new Set(ids.map(Number)).size).toBe(1);
      await node.settled();
      expect((await node.read("ada")).page.items.map(({ id }) => id)).toEqual(ids.toReversed());
      expect(await node.engine.stats()).toMatchObject({ inboxHits: 1, storeFallbacks: 0 });
    });

    it("keeps a post deleted when its creation is replayed", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      await node.warm("ada");
      const { id } = await node.post("bob", "regretted", { externalId: "1" });
      await node.warm("ada");
      await node.write({ op: "deletePost", post: id });
      await node.tap.redeliver();
      await expect(node.post("bob", "regretted", { externalId: "1" })).rejects.toMatchObject({
        code: "gone",
      });
      await node.import([{ kind: "post", author: "bob", text: "regretted", externalId: "1" }]);
      expect(await node.readAll("ada")).toEqual([]);
    });

    it("never shows a post whose push lands after an unfollow", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      await node.warm("ada");
      const push = node.tap.hold("inboxes.push", "before");
      await node.post("bob", "unwanted");
      await push.reached;
      await node.unfollow("ada", "bob");
      expect(await node.readAll("ada")).toEqual([]);
      push.release();
      await node.settled();
      expect(await node.readAll("ada")).toEqual([]);
    });

    it("pushes to a follower who came after the author's followers were cached", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("cy", "bob");
      await node.warm("cy");
      await node.post("bob", "first");
      await node.settled();
      await node.follow("ada", "bob");
      await node.warm("ada");
      await node.post("bob", "second");
      await node.settled();
      expect(await node.readAll("ada")).toEqual(["second", "first"]);
      expect(await node.engine.stats()).toMatchObject({ followerScans: 1, inboxHits: 1 });
    });

    it("settles nothing on a failed push, and tries again", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      await node.warm("ada");
      node.tap.fail("inboxes.push", "before");
      await node.post("bob", "hello");
      await node.settled();
      expect(node.tap.failures).toBe(1);
      expect(await node.readAll("ada")).toEqual(["hello"]);
      expect(await node.engine.stats()).toMatchObject({ inboxWrites: 1, inboxHits: 1 });
    });
  });
}
