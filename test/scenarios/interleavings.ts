// Each test holds one call to a port, to force an order of events that is otherwise rare.

import { describe, expect, it } from "vitest";
import { feedsOf } from "../support/calls.js";
import type { Deployment } from "../support/deployments.js";
import { heldAt } from "../support/tap.js";
import { type NodeOptions, startWorld } from "../support/world.js";

export function interleavingScenarios(deployment: Deployment): void {
  async function adaFollowsBob(options?: NodeOptions) {
    const { world, node } = await startWorld(deployment, options);
    await node.follow("ada", "bob");
    const { id } = await node.post("bob", "old");
    await node.settled();
    return { world, node, id };
  }

  describe("a read", () => {
    it("does not join a look at the log that began before it", async () => {
      const { world, node, id } = await adaFollowsBob();
      const other = await world.start();
      await node.warm("ada");
      const finishLook = await heldAt(node, "log.after", "after", () => node.engine.stats());
      await other.write({ op: "deletePost", post: id });
      const reading = node.read("ada");
      await finishLook();
      expect((await reading).texts).toEqual([]);
    });

    it("has a post that was pushed and settled just after it fetched the inbox", async () => {
      const { node } = await adaFollowsBob();
      await node.warm("ada");
      const push = node.tap.hold("inboxes.push", "before");
      await node.post("bob", "new");
      const finish = await heldAt(node, "inboxes.read", "after", () => node.read("ada"));
      push.release();
      await node.settled();
      expect((await finish()).texts).toEqual(["new", "old"]);
    });

    it("has a follow that no worker has applied", async () => {
      const { node } = await adaFollowsBob();
      await node.post("cy", "hello");
      await node.warm("ada");
      node.tap.hold("inboxes.drop", "before");
      await node.follow("ada", "cy");
      expect(await node.readAll("ada")).toEqual(["hello", "old"]);
    });

    it("does not pair a state from later in the log with posts from earlier", async () => {
      const { world, node } = await adaFollowsBob();
      const other = await world.start();
      const { id } = await node.post("cy", "gone before the follow");
      await node.warm("cy");
      const finish = await heldAt(node, "accounts.sources", "before", () => node.read("ada"));
      const look = node.tap.hold("log.after", "before");
      await other.write(
        { op: "editPost", post: id, text: "edited" },
        { op: "follow", follower: "ada", followee: "cy" },
      );
      const reading = finish();
      await node.tap.quiet();
      look.release();
      expect((await reading).texts).toEqual(["edited", "old"]);
    });

    it("leaves a post from after its position to `newer`", async () => {
      const { node } = await adaFollowsBob();
      // The rebuild finds the post in the store, though it arrived after the position of the read.
      const finish = await heldAt(node, "posts.newest", "before", () => node.read("ada"));
      await node.post("bob", "new");
      await node.settled();
      const { texts, newer } = await finish();
      expect(texts).toEqual(["old"]);
      expect((await node.read("ada", {}, newer)).texts).toEqual(["new"]);
    });

    it("serves a `newer` cursor from before a restart, with the log trimmed", async () => {
      const { node } = await adaFollowsBob();
      const { newer } = await node.read("ada");
      await node.post("bob", "backdated", { createdAt: "2001-01-01T00:00:00Z" });
      await node.post("cy", "unrelated");
      await node.trimLog();
      expect((await (await node.restart()).read("ada", {}, newer)).texts).toEqual(["backdated"]);
    });

    it("is right on a process that fell behind a trimmed log", async () => {
      const { world, node, id } = await adaFollowsBob();
      const other = await world.start();
      await node.warm("ada");
      const look = node.tap.hold("log.after", "before");
      await other.write({ op: "editPost", post: id, text: "edited" });
      await other.post("bob", "new");
      await other.trimLog();
      look.release();
      expect(await node.readAll("ada")).toEqual(["new", "edited"]);
    });

    it("never shows a kind of reaction that was first given after a block", async () => {
      const { node, id } = await adaFollowsBob();
      const finish = await heldAt(node, "posts.byId", "before", () =>
        node.read("ada", { include: ["reactions"] }),
      );
      await node.write({ op: "block", account: "bob", target: "ada" });
      await node.write({ op: "react", post: id, kind: "good riddance", account: "bob" });
      expect((await finish()).texts).toEqual([]);
    });

    it("never shows an edit that was made after the reader unfollowed", async () => {
      const { node, id } = await adaFollowsBob();
      const finish = await heldAt(node, "posts.byId", "before", () => node.read("ada"));
      await node.unfollow("ada", "bob");
      await node.write({ op: "editPost", post: id, text: "for followers" });
      expect((await finish()).texts).not.toContain("for followers");
    });
  });

  describe("a rebuild", () => {
    it("keeps a post that is pushed after the store has answered", async () => {
      const { node } = await adaFollowsBob();
      const finish = await heldAt(node, "posts.newest", "after", () => node.read("ada"));
      await node.post("bob", "new");
      await node.settled();
      await finish();
      expect(await node.readAll("ada")).toEqual(["new", "old"]);
      expect(await node.engine.stats()).toMatchObject({ rebuilds: 1 });
    });

    it("installs nothing once its inbox has been dropped", async () => {
      const { node } = await adaFollowsBob();
      const finish = await heldAt(node, "lease.fill", "before", () => node.read("ada"));
      await node.unfollow("ada", "bob");
      await node.settled();
      await finish();
      expect(await node.readAll("ada")).toEqual([]);
    });
  });

  describe("a load that is invalidated in flight is neither cached nor joined", () => {
    it("for a post", async () => {
      const { node, id } = await adaFollowsBob();
      const finish = await heldAt(node, "posts.byId", "after", () => feedsOf(node.engine).getPost(id));
      await node.write({ op: "editPost", post: id, text: "edited" });
      expect(await node.readAll("ada")).toEqual(["edited"]);
      await finish();
      expect(await node.readAll("ada")).toEqual(["edited"]);
    });

    it("for an author's index", async () => {
      const { node } = await adaFollowsBob();
      const profile = { kind: "posts", account: "bob" } as const;
      const finish = await heldAt(node, "posts.newest", "after", () => node.read(profile));
      await node.import([{ kind: "post", author: "bob", text: "imported" }]);
      expect(await node.readAll(profile)).toEqual(["imported", "old"]);
      await finish();
      expect(await node.readAll(profile)).toEqual(["imported", "old"]);
    });

    it("for an account that did not exist yet", async () => {
      const { node } = await adaFollowsBob();
      const finish = await heldAt(node, "accounts.byName", "after", () => node.read("cy"));
      await node.follow("cy", "bob");
      expect(await node.readAll("cy")).toEqual(["old"]);
      await finish();
      expect(await node.readAll("cy")).toEqual(["old"]);
    });

    it("for an author's followers", async () => {
      const { node } = await adaFollowsBob();
      await node.warm("ada");
      await node.follow("di", "eve");
      const scan = node.tap.hold("accounts.followersOf", "after");
      await node.post("eve", "first");
      await scan.reached;
      await node.import([{ kind: "follow", follower: "ada", followee: "eve" }]);
      await node.engine.stats();
      scan.release();
      await node.warm("ada");
      await node.post("eve", "second");
      await node.settled();
      expect(await node.readAll("ada")).toEqual(["second", "first", "old"]);
    });
  });
}
