import { expect, it, vi } from "vitest";
import { LIMITS } from "../../src/index.js";
import { feedsOf, writeOne } from "../support/calls.js";
import { describeOn } from "../support/deployments.js";
import { checkAccount, checkPost } from "../support/lookups.js";
import type { Write } from "../support/oracle.js";
import { waitUntil } from "../support/servers/process.js";
import { startWorld } from "../support/world.js";
import { byToken, DATABASES, openLibrary } from "./support.js";

type Ref = { author: string; externalId: string };

const repost = (author: string, repostOf: string, more = {}): Write => ({
  op: "post",
  author,
  repostOf,
  ...more,
});
const names = (count: number) => Array.from({ length: count }, (_, at) => `fan${at}`);

describeOn(DATABASES, (deployment) => {
  it("gives the same repost again, and counts an account's reposts once", async () => {
    const { world, node } = await startWorld(deployment);
    const { id } = await node.post("sol", "Hello");
    const repostCount = async () => {
      await checkPost(node.engine, world.oracle, id, "ann");
      return (await feedsOf(node.engine).getPost(id, { include: ["reactions"] })).repostCount;
    };
    const [first, inBatch] = await node.write(repost("bob", id), repost("bob", id));
    const again = await byToken(node, "bob", repost("bob", first.post.id));
    expect([inBatch, again]).toEqual(Array(2).fill({ changed: false, post: first.post }));

    const others = await node.write(
      repost("bob", id, { feeds: ["club"] }),
      repost("bob", id, { externalId: "7" }),
    );
    expect(others.map(({ changed }) => changed)).toEqual([true, true]);
    for (const { post } of [first, ...others]) {
      expect(await repostCount()).toBe(1);
      await node.write({ op: "deletePost", post: post.id });
    }
    expect(await repostCount()).toBe(0);
    expect((await node.write(repost("bob", id)))[0].changed).toBe(true);
  });

  it("sees through a bare repost that was made earlier in the same batch", async () => {
    const feeds = await openLibrary(deployment);
    const { id } = await feeds.post({ author: "sol", text: "Hello" });
    await feeds.batch([repost("cy", id), { op: "react", post: id, kind: "like", account: "ann" }]);
    const [first, second] = ["bob", "di"].map((author) => ({ author, externalId: "shared" })) as [Ref, Ref];
    const results = await feeds.batch([
      { op: "post", ...first, repostOf: id },
      { op: "post", ...second, repostOf: first },
      { op: "post", author: "cy", repostOf: second },
      { op: "react", post: second, kind: "like", account: "ann" },
    ]);
    expect(results.map(({ changed }) => changed)).toEqual([true, true, false, false]);
    const counts = await feeds.getPost(id, { include: ["reactions"] });
    expect(counts).toMatchObject({ repostCount: 3, reactions: { like: 1 } });
  });

  it("bounds one account's bare reposts of a post, and reads only the oldest of those that are stored", async () => {
    const { node } = await startWorld(deployment);
    const most = LIMITS.bareRepostsPerAccount;
    const { id } = await node.post("sol", "Hello");
    const stored = names(3 * most).map((externalId) => ({ author: "bob", externalId }));
    await feedsOf(node.engine).batch(stored.map((name) => repost("bob", id, name)));

    const { store } = node;
    const { write } = store;
    let loaded = 0;
    vi.spyOn(store, "write").mockImplementation((work) =>
      write.call(store, (transaction) => {
        const repostsByShare: typeof transaction.repostsByShare = async (...given) => {
          const rows = await transaction.repostsByShare(...given);
          loaded += rows.length;
          return rows;
        };
        return work({ ...transaction, repostsByShare });
      }),
    );
    const repeats = await feedsOf(node.engine).batch(Array(50).fill(repost("bob", id)));
    expect([repeats.some(({ changed }) => changed), loaded]).toEqual([false, most]);
    await expect(writeOne(node.engine, repost("bob", id, { feeds: ["tag"] }))).rejects.toThrow(
      /at most 100 bare/,
    );

    const repostCountAfter = async (deleted: Ref[]) => {
      await feedsOf(node.engine).batch(deleted.map((post) => ({ op: "deletePost", post })));
      return (await feedsOf(node.engine).getPost(id, { include: ["reactions"] })).repostCount;
    };
    expect(await repostCountAfter(stored.splice(-1))).toBe(1);
    expect(await repostCountAfter(stored.splice(0, stored.length - 1))).toBe(1);
    expect(await repostCountAfter(stored)).toBe(0);
    expect((await feedsOf(node.engine).getAccount("bob")).postCount).toBe(0);
  });

  it.each(["deletePost", "erase"])("uncounts reposts, and theirs, after %s of the original", async (op) => {
    const { world, node } = await startWorld(deployment);
    const { id } = await node.post("sol", "Hello");
    const [bare, quote] = await node.write(
      repost("bob", id, { feeds: ["tag"] }),
      repost("cy", id, { text: "Look" }),
    );
    await node.write(repost("di", quote.post.id), { op: "post", author: "bob", text: "Stays" });
    await node.write(op === "erase" ? { op, account: "sol" } : { op: "deletePost", post: id });
    await node.purged();
    // Deleting one that no longer counts must not take it off a second time.
    await node.write({ op: "deletePost", post: bare.post.id });
    for (const [name, postCount] of Object.entries({ bob: 1, tag: 0, cy: 0, di: 0 })) {
      expect(world.oracle.account(name)).toMatchObject({ postCount });
      await checkAccount(node.engine, world.oracle, name);
    }
  });

  it("uncounts in the background the reposts that are too many for one commit", async () => {
    const feeds = await openLibrary(deployment);
    const { id } = await feeds.post({ author: "sol", text: "Hello" });
    const quotes = await feeds.batch(
      names(700).map((name) => repost(name, id, { text: "Look", feeds: ["all"] })),
    );
    await feeds.batch(quotes.map(({ post }) => repost("echo", post.id, { feeds: ["all"] })));
    expect((await feeds.getAccount("all")).postCount).toBe(1_400);
    await feeds.deletePost(id);
    await waitUntil("the counts to fall", async () => (await feeds.getAccount("all")).postCount === 0);
    expect((await feeds.getAccount("echo")).postCount).toBe(0);
  });

  it("gives a like or a reply to a bare repost to its original, where they outlive the repost", async () => {
    const feeds = await openLibrary(deployment);
    const original = await feeds.post({ author: "sol", text: "Hello" });
    const shared = await feeds.post({ author: "bob", repostOf: original });
    await feeds.react(shared, "like", "ann");
    await feeds.post({ author: "ann", text: "Hi", replyTo: shared, externalId: "hi" });
    await feeds.deletePost(shared);
    const counts = () => feeds.getPost(original, { include: ["reactions"] });
    expect(await counts()).toMatchObject({ reactions: { like: 1 }, replyCount: 1 });
    await feeds.post({ author: "ann", text: "Hi", replyTo: shared, externalId: "hi" });
    const types = async () => (await feeds.notifications("sol")).items.map(({ type }) => type).join();
    await waitUntil("the author to hear of both", async () => (await types()) === "reply,reaction");
    await feeds.unreact(shared, "like", "ann");
    expect((await counts()).reactions).toEqual({});
  });

  it("ranks a post once, and its other reposts below everything else", async () => {
    const feeds = await openLibrary(deployment);
    const fans = names(10);
    await feeds.batch(fans.map((followee) => ({ op: "follow", follower: "ada", followee })));
    await feeds.batch(fans.slice(0, 4).map((author) => ({ op: "post", author, text: "plain" })));
    const { id } = await feeds.post({ author: "sol", text: "viral" });
    await feeds.batch(fans.map((fan) => repost(fan, id)));
    const first = await feeds.timeline("ada", { order: "ranked", limit: 5 });
    const rest = await feeds.timeline("ada", { cursor: first.next });
    expect(first.items.map(({ repostOf }) => repostOf === id)).toEqual([true, false, false, false, false]);
    expect(rest.items.map(({ repostOf }) => repostOf)).toEqual(Array(9).fill(id));
  });
});
