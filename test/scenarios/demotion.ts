import { describe, expect, it } from "vitest";
import { feedsOf } from "../support/calls.js";
import type { Deployment } from "../support/deployments.js";
import { heldAt } from "../support/tap.js";
import { startWorld } from "../support/world.js";

const inYear = (year: number) => ({ createdAt: `${year}-01-01T00:00:00Z` });

export function demotionScenarios(deployment: Deployment): void {
  async function bobIsPulled() {
    const { node } = await startWorld(deployment);
    await node.follow("ada", "bob");
    await node.pin("bob", "pull");
    await node.warm("ada");
    await node.post("bob", "2010", inYear(2010));
    const { id } = await node.post("bob", "2020", inYear(2020));
    await node.settled();
    return { node, id };
  }

  describe("a demotion", () => {
    it.each([
      ["inboxes.read", "after"],
      ["posts.newest", "before"],
    ] as const)(
      "hides nothing from a read that fetched its inbox first, and waits at %s",
      async (point, when) => {
        const { node, id } = await bobIsPulled();
        const finish = await heldAt(node, point, when, () => node.read("ada"));
        await node.pin("bob", null);
        await node.demote();
        await node.settled();
        expect((await finish()).texts).toEqual(["2020", "2010"]);
        expect(await feedsOf(node.engine).explain("ada", id)).toMatchObject({ route: "pushed" });
        expect(await node.readAll("ada")).toEqual(["2020", "2010"]);
      },
    );

    it.each([2005, 2015])("keeps a post dated %i that is left pulled while it runs", async (year) => {
      const { node } = await bobIsPulled();
      const push = node.tap.hold("inboxes.push", "before", { times: Infinity });
      await node.pin("bob", null);
      const demoting = node.demote();
      await push.reached;
      await node.tap.quiet();
      await node.pin("bob", "pull");
      await node.post("bob", `${year}`, inYear(year));
      await node.settled();
      push.release();
      await demoting;
      const all = ["2020", "2010", `${year}`].sort().reverse();
      await node.settled();
      expect(await node.readAll("ada")).toEqual(all);
      expect(await node.engine.stats()).toMatchObject({ rebuilds: 1, postsPulled: 3 });
      // A new process has only what the store kept of the pulled posts.
      if (deployment.shared && !deployment.queued)
        expect(await (await node.restart()).readAll("ada")).toEqual(all);
    });
  });
}
