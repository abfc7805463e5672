import { describe, expect, it } from "vitest";
import { CLUSTER, type Deployment, servers } from "../support/deployments.js";
import type { Write } from "../support/oracle.js";
import { startWorld } from "../support/world.js";

export function cacheScenarios(deployment: Deployment): void {
  describe("a partial cache is never taken as whole", () => {
    it("pages through a celebrity and an ordinary author, far past the inbox", async () => {
      const { node } = await startWorld(deployment, { inboxSize: 10, threshold: 1 });
      await node.follow("ada", "star", "bob");
      await node.follow("fan", "star");
      await node.warm("ada");
      await node.write(
        ...Array.from(
          { length: 100 },
          (_, at): Write => ({ op: "post", author: at % 2 ? "star" : "bob", text: `${at}` }),
        ),
      );
      await node.settled();
      expect(await node.readAll("ada", { limit: 7 })).toEqual(
        Array.from({ length: 100 }, (_, at) => `${99 - at}`),
      );
      expect(await node.engine.stats()).toMatchObject({ postsPushed: 50, postsPulled: 50, rebuilds: 1 });
    });

    it("keeps every post across a switch to pull and back", async () => {
      let { node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      for (const strategy of ["push", "pull", "push"] as const) {
        node = await node.restart({ strategy });
        await node.warm("ada");
        await node.posts("bob", 5);
        await node.settled();
      }
      expect(await node.readAll("ada")).toHaveLength(15);
    });

    it("keeps every post while an author crosses the threshold both ways", async () => {
      const { node } = await startWorld(deployment, { threshold: 2 });
      await node.follow("ada", "bob");
      await node.warm("ada");
      await node.post("bob", "pushed");
      await node.settled();
      for (const fan of ["cy", "di"]) await node.follow(fan, "bob");
      await node.post("bob", "pulled");
      await node.settled();
      for (const fan of ["cy", "di"]) await node.unfollow(fan, "bob");
      await node.post("bob", "pushed again");
      await node.settled();
      expect(await node.readAll("ada")).toEqual(["pushed again", "pulled", "pushed"]);
      expect(await node.engine.stats()).toMatchObject({ postsPushed: 2, postsPulled: 1, rebuilds: 1 });
    });

    it("gives the full history after an eviction, a push and a new follow", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      await node.post("bob", "old");
      await node.post("cy", "before the follow");
      await node.warm("ada");
      await node.evict("ada");
      await node.post("bob", "new");
      await node.settled();
      expect(await node.readAll("ada")).toEqual(["new", "old"]);
      await node.follow("ada", "cy");
      expect(await node.readAll("ada")).toEqual(["new", "before the follow", "old"]);
    });

    it("is not held up by a rebuild that another process left half done", async () => {
      const { world, node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      await node.post("bob", "hello");
      await node.settled();
      node.tap.fail("posts.newest", "before");
      await expect(node.read("ada")).rejects.toMatchObject({ code: "unavailable" });
      const other = await world.start();
      expect(await other.readAll("ada")).toEqual(["hello"]);
      expect(await other.readAll("ada")).toEqual(["hello"]);
      expect(await other.engine.stats()).toMatchObject({ rebuilds: 1, inboxHits: 1 });
    });

    if (deployment !== CLUSTER) return;
    it("fills every inbox on three shards though scripts are flushed midway", async () => {
      const { node } = await startWorld(deployment);
      const readers = Array.from({ length: 120 }, (_, at) => `reader ${at}`);
      await node.write(...readers.map((follower): Write => ({ op: "follow", follower, followee: "bob" })));
      await node.warm(...readers);
      const push = node.tap.hold("inboxes.push", "after");
      await node.posts("bob", 40);
      await push.reached;
      for (const shard of (await servers.cluster()).nodes) await shard.call("SCRIPT", "FLUSH");
      push.release();
      await node.post("bob", "after the flush");
      await node.warm(...readers);
      expect(await node.engine.stats()).toMatchObject({ rebuilds: 120, inboxHits: 120, storeFallbacks: 0 });
    });
  });
}
