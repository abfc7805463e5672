import { describe, expect, it } from "vitest";
import { feedsOf } from "../support/calls.js";
import type { Deployment } from "../support/deployments.js";
import { checkPost } from "../support/lookups.js";
import type { Write } from "../support/oracle.js";
import { heldAt } from "../support/tap.js";
import { startWorld } from "../support/world.js";

const bobBlocksAda: Write = { op: "block", account: "bob", target: "ada" };
const bobIsPrivate = (isPrivate: boolean): Write => ({
  op: "updateAccount",
  account: "bob",
  private: isPrivate,
});

export function visibilityScenarios(deployment: Deployment): void {
  describe("nothing leaks", () => {
    it("through a repost of a blocked account, while workers are stopped", async () => {
      const { world, node } = await startWorld(deployment);
      await node.follow("ada", "bob", "cy");
      const original = await node.post("cy", "by cy");
      await node.post("bob", "by bob");
      await node.warm("ada");
      for (const point of ["inboxes.push", "inboxes.drop"] as const)
        node.tap.hold(point, "before", { times: Infinity });
      await node.write({ op: "block", account: "ada", target: "cy" });
      const [repost] = await node.posts("bob", 1, { text: undefined, repostOf: original.id });
      await node.post("bob", "quoting cy", { repostOf: original.id });
      expect(await node.readAll("ada")).toEqual(["by bob"]);
      expect(await node.readAll({ kind: "posts", account: "bob", viewer: "ada" })).toEqual(["by bob"]);
      await checkPost(node.engine, world.oracle, repost as string, "ada");
    });

    it("through a followed account's reply to a stranger's private post", async () => {
      const { node } = await startWorld(deployment);
      await node.write({ op: "updateAccount", account: "cy", private: true });
      await node.follow("bob", "cy");
      await node.follow("ada", "bob");
      const { newer } = await node.read("ada");
      const stream = feedsOf(node.engine).live("ada");
      await stream.next();
      const secret = await node.post("cy", "secret");
      const reply = await node.post("bob", "about the secret", { replyTo: secret.id });
      await node.post("bob", "harmless");
      expect((await stream.next()).value).toMatchObject({ type: "post", post: { text: "harmless" } });
      await stream.return(undefined);
      expect((await node.read("ada", {}, newer)).texts).toEqual(["harmless"]);
      expect(await node.readAll({ kind: "posts", account: "bob", viewer: "ada" })).toEqual(["harmless"]);
      for (const { id } of [secret, reply]) {
        await expect(feedsOf(node.engine).getPost(id, { viewer: "ada" })).rejects.toMatchObject({
          code: "not_found",
        });
        await expect(node.read({ kind: "replies", post: id, viewer: "ada" })).rejects.toMatchObject({
          code: "not_found",
        });
      }
    });

    if (deployment.queued) return;

    /** Ada has Bob's post through a tag, so his privacy matters. The writes come from another process. */
    async function overtaken(
      point: "posts.byId" | "accounts.byKey",
      before: Write[],
      during: (id: string) => Write[],
    ) {
      const { world, node: writer } = await startWorld(deployment);
      await writer.write({ op: "follow", follower: "ada", followee: "tag" }, ...before);
      const { id } = await writer.post("bob", "old", { feeds: ["tag"] });
      await writer.settled();
      const node = await world.start();
      const finish = await heldAt(node, point, "before", () => node.read("ada"));
      for (const write of during(id)) await writer.write(write);
      return (await finish()).texts;
    }

    it.each([
      ["a block", bobBlocksAda],
      ["going private", bobIsPrivate(true)],
    ])("through an edit after %s, while a read is loading the post", async (_, loss) => {
      const texts = await overtaken("posts.byId", [], (post) => [
        loss,
        { op: "editPost", post, text: "not for ada" },
      ]);
      expect(texts).not.toContain("not for ada");
    });

    // A known fault, here and in the next: a read pairs its own relations with a privacy that is newer than they are.
    it("when an author blocks and then goes public, while a read is loading its profile", async () => {
      expect(
        await overtaken("accounts.byKey", [bobIsPrivate(true)], () => [bobBlocksAda, bobIsPrivate(false)]),
      ).toEqual([]);
    });

    it("or goes missing when an author is followed and then goes private, in the same gap", async () => {
      const follow: Write = { op: "follow", follower: "ada", followee: "bob" };
      expect(await overtaken("accounts.byKey", [], () => [follow, bobIsPrivate(true)])).toEqual(["old"]);
    });
  });

  it("shows a post through each of its reposts, until the last is undone", async () => {
    const { node } = await startWorld(deployment);
    await node.follow("ada", "bob", "cy");
    await node.warm("ada");
    const { id } = await node.post("xi", "much shared");
    const reposts = await node.write(
      ...["bob", "cy"].map((author): Write => ({ op: "post", author, repostOf: id })),
    );
    const seen: unknown[] = [];
    for (const { post } of reposts) {
      await node.write({ op: "deletePost", post: post?.id as string });
      const { items } = (await node.read("ada", { include: ["reactions"] })).page;
      seen.push(items.map(({ author, original }) => [author, original?.text, original?.repostCount]));
    }
    expect(seen).toEqual([[["cy", "much shared", 1]], []]);
  });

  it("reaches older posts past 200 muted ones in a row", async () => {
    const { node } = await startWorld(deployment, { inboxSize: 50 });
    await node.follow("ada", "bob", "tag");
    await node.post("bob", "older");
    await node.write({ op: "mute", account: "ada", target: "loud" });
    await node.warm("ada");
    // They come by the tag, so that they do fill the inbox.
    await node.posts("loud", 200, { feeds: ["tag"] });
    expect((await node.read("ada")).texts).toEqual(["older"]);
    await node.settled();
    expect((await node.read("ada")).texts).toEqual(["older"]);
  });
}
