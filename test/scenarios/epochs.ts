import { describe, expect, it, onTestFinished } from "vitest";
import type { Deployment } from "../support/deployments.js";
import { heldAt } from "../support/tap.js";
import { startWorld, World } from "../support/world.js";

export function epochScenarios(deployment: Deployment): void {
  describe("a shared cache", () => {
    it("lets a new process use warm inboxes, with all that was unsettled or pulled before it started", async () => {
      const { node } = await startWorld(deployment, { threshold: 1 });
      await node.follow("ada", "bob", "star");
      await node.follow("cy", "star");
      await node.warm("ada", "cy");
      await node.post("star", "pulled");
      await node.settled();
      const idle = await node.restart({ worker: false });
      await idle.post("bob", "unsettled");
      await idle.unfollow("cy", "star");
      await idle.trimLog();
      const fresh = await idle.restart({ worker: false });
      expect(await fresh.readAll("ada")).toEqual(["unsettled", "pulled"]);
      expect(await fresh.engine.stats()).toMatchObject({ inboxHits: 1, rebuilds: 0, unsettled: 2 });
      expect(await fresh.readAll("cy")).toEqual([]);
    });

    it("keeps two databases apart", async () => {
      const { node } = await startWorld(deployment);
      const second = new World(await deployment.fresh());
      onTestFinished(() => second.close());
      const neighbour = await second.start();
      // The same names in the same order, so the same keys and the same post ids.
      await node.follow("ada", "bob");
      await neighbour.unfollow("ada", "bob");
      await node.post("bob", "here");
      await neighbour.post("bob", "there");
      await node.warm("ada");
      await neighbour.warm("ada");
      expect([await node.readAll("ada"), await neighbour.readAll("ada")]).toEqual([["here"], []]);
    });

    it("keeps the posts that it has cached through a new epoch, even one that begins during a read", async () => {
      const { node } = await startWorld(deployment);
      await node.follow("ada", "bob");
      await node.warm("ada");
      await node.post("bob", "kept");
      await node.settled();
      await node.readAll("ada");
      const before = await node.engine.stats();
      const finish = await heldAt(node, "inboxes.read", "after", () => node.readAll("ada"));
      await node.renewEpoch();
      await node.engine.stats();
      expect([await finish(), await node.readAll("ada")]).toEqual([["kept"], ["kept"]]);
      expect(await node.engine.stats()).toMatchObject({
        postLoads: before.postLoads,
        rebuilds: before.rebuilds + 1,
      });
    });

    it("takes nothing from a worker that is still in the last epoch", async () => {
      const { world, node } = await startWorld(deployment);
      const server = await world.start({ worker: false });
      await node.follow("ada", "bob");
      await node.warm("ada");
      const push = node.tap.hold("inboxes.push", "before");
      await node.post("bob", "before");
      await push.reached;
      await node.renewEpoch();
      expect(await server.readAll("ada")).toEqual(["before"]);
      expect(await server.engine.stats()).toMatchObject({ inboxHits: 0, rebuilds: 1 });
      await node.post("bob", "after");
      push.release();
      await node.settled();
      expect(await server.readAll("ada")).toEqual(["after", "before"]);
    });
  });
}
