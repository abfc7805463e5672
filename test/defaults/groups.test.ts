import { join } from "node:path";
import { expect, it } from "vitest";
import { describeOn } from "../support/deployments.js";
import { checkAccount } from "../support/lookups.js";
import type { Write } from "../support/oracle.js";
import { tempFolder } from "../support/servers/process.js";
import { startWorld } from "../support/world.js";
import { byToken, DATABASES, ids, openLibrary, setPrivate, texts } from "./support.js";

const CLUB = "group:chess";
const eveFollows = (followee: string): Write => ({ op: "follow", follower: "eve", followee });
const toClub = (text: string, more = {}): Write => ({
  op: "post",
  author: "bob",
  text,
  feeds: [CLUB],
  ...more,
});

describeOn(DATABASES, (deployment) => {
  it("lets nobody in who followed a name before it was made private", async () => {
    const { world, node } = await startWorld(deployment);
    await node.post("gone", "old");
    await node.write({ op: "erase", account: "gone" });
    const names = ["43", CLUB, "gone"];
    for (const name of names) expect(await byToken(node, "eve", eveFollows(name))).toEqual({ changed: true });
    await node.warm("eve");
    await node.follow("bob", CLUB);
    await node.write({ op: "updateAccount", account: "43", data: { name: "New" } });
    await node.write(...names.map((name) => setPrivate(name)));
    for (const author of ["43", "gone"]) await node.post(author, "secret");
    await node.write(toClub("Friday"));

    expect(await node.readAll("eve")).toEqual([]);
    expect(await node.readAll("bob")).toEqual(["Friday"]);
    for (const name of names) {
      expect(world.oracle.list(name, "requests")).toEqual(["eve"]);
      await checkAccount(node.engine, world.oracle, name);
    }
    await node.write({ op: "approve", account: CLUB, follower: "eve" });
    expect(await node.readAll("eve")).toEqual(["Friday"]);
  });

  it("keeps the followers of a tag from before its first post, and of an account that was in use", async () => {
    const { node } = await startWorld(deployment);
    await node.write({ op: "updateAccount", account: "ann", data: { name: "Ann" } });
    for (const name of ["tag:tea", "ann", "cy"]) await byToken(node, "eve", eveFollows(name));
    await node.post("bob", "oolong", { feeds: ["tag:tea"] });
    await node.post("cy", "in the open");
    await node.write(setPrivate("ann"), setPrivate("cy"));
    for (const author of ["ann", "cy"]) await node.post(author, `by ${author}`);
    expect(await node.readAll("eve")).toEqual(["by cy", "by ann", "in the open", "oolong"]);
  });

  it("shuts out those who are still early followers, also within one batch", async () => {
    const feeds = await openLibrary(deployment);
    const asks = (follower: string, followee = "43"): Write => ({
      op: "follow",
      follower,
      followee,
      ask: true,
    });
    await feeds.batch([asks("ann"), asks("bob"), asks("cy"), asks("cy", "44")]);
    await feeds.batch([
      { op: "approve", account: "43", follower: "ann" },
      { op: "unfollow", follower: "bob", followee: "43" },
      asks("eve"),
      asks("eve", "44"),
      setPrivate("43"),
    ]);
    expect(ids(await feeds.requests("43"))).toEqual(["eve", "cy"]);
    expect(ids(await feeds.followers("43", { unrestricted: true }))).toEqual(["ann"]);
    expect(ids(await feeds.followers("44"))).toEqual(["eve", "cy"]);
  });

  it("shuts an early follower out when an import makes the account private", async () => {
    const { node } = await startWorld(deployment);
    await byToken(node, "eve", eveFollows("43"));
    await node.import([{ kind: "post", author: "43", text: "history" }]);
    await node.import([{ kind: "account", id: "43", private: true }]);
    expect(await node.readAll("eve")).toEqual([]);
  });

  it("refuses a post to a private group that was erased, until the name is set up again", async () => {
    const { node } = await startWorld(deployment);
    await node.write(setPrivate(CLUB), { op: "post", author: "bob", text: "tea", feeds: ["tag:tea"] });
    await node.write({ op: "erase", account: CLUB }, { op: "erase", account: "tag:tea" });
    expect(await node.attempt([toClub("Friday")])).toBe("gone");
    // Neither a stranger's follow, nor a new title, nor a second erasure makes it a public feed.
    await node.write({ op: "updateAccount", account: CLUB, data: { title: "Chess" } });
    await byToken(node, "eve", eveFollows(CLUB));
    expect(await node.attempt([toClub("Friday", { visibility: "public" })])).toBe("gone");
    await node.write({ op: "erase", account: CLUB });
    expect(await byToken(node, "bob", toClub("Friday"), [CLUB])).toBe("gone");

    await node.follow("eve", "tag:x");
    await node.import([{ kind: "post", author: "bob", text: "history", feeds: [CLUB, "tag:x"] }]);
    await node.post("bob", "a public tag starts afresh", { feeds: ["tag:tea", "tag:x"] });
    await node.write(setPrivate(CLUB), toClub("Friday"));
    expect(await node.readAll("eve")).toEqual(["a public tag starts afresh"]);
  });

  it("keeps a post that names a private group and a tag to the group, with its replies", async () => {
    const { node } = await startWorld(deployment);
    await node.write(setPrivate(CLUB));
    await node.follow("ann", CLUB, "tag:chess");
    await node.follow("eve", "tag:chess", "bob", "ann");
    const post = await node.post("bob", "Friday", { feeds: [CLUB, "tag:chess"] });
    await node.post("ann", "I will come", { replyTo: post.id });
    await node.post("bob", "for both", { feeds: [CLUB, "tag:chess"], visibility: "feeds" });
    expect(await node.readAll("eve")).toEqual(["for both"]);
    expect(await node.readAll({ kind: "posts", account: "tag:chess", viewer: "ann" })).toEqual([
      "for both",
      "Friday",
    ]);

    await node.write({ op: "erase", account: CLUB });
    await node.purged();
    expect(await node.readAll("eve")).toEqual(["for both"]);
  });

  it("takes no more words from the token of a member who was removed", async () => {
    const { node } = await startWorld(deployment);
    await node.write(setPrivate(CLUB));
    await node.follow("bob", CLUB);
    const { post } = await byToken(node, "bob", toClub("Friday"), [CLUB]);
    await node.write({ op: "removeFollower", account: CLUB, follower: "bob" });
    for (const write of [
      toClub("Still here"),
      { op: "editPost", post: post.id, text: "Still here" },
      { op: "post", author: "bob", text: "Still here", replyTo: post.id },
      { op: "react", post: post.id, kind: "still here", account: "bob" },
    ] satisfies Write[]) {
      expect(await byToken(node, "bob", write, [CLUB])).toBe("forbidden");
    }
    expect(await byToken(node, "bob", { op: "deletePost", post: post.id })).toEqual({ changed: true });
  });

  it("keeps a reply to a group's repost in the group, although it goes to the original", async () => {
    const { node } = await startWorld(deployment);
    await node.write(setPrivate(CLUB));
    await node.follow("ann", CLUB);
    const original = await node.post("sol", "in the open");
    const [repost] = await node.posts("bob", 1, { text: undefined, repostOf: original.id, feeds: [CLUB] });
    expect((await node.post("ann", "between us", { replyTo: repost })).replyTo).toBe(original.id);
    expect(await node.readAll({ kind: "replies", post: original.id, viewer: "bob" })).toEqual(["between us"]);
    expect(await node.readAll({ kind: "replies", post: original.id, viewer: "eve" })).toEqual([]);
  });

  it("keeps a reply to a private account's repost to that account's followers", async () => {
    const { node } = await startWorld(deployment);
    await node.write(setPrivate("bob"));
    await node.follow("ann", "bob");
    const original = await node.post("sol", "in the open");
    const [repost] = await node.posts("bob", 1, { text: undefined, repostOf: original.id });
    expect((await node.post("ann", "between us", { replyTo: repost })).replyTo).toBe(original.id);
    expect(await node.readAll({ kind: "replies", post: original.id, viewer: "bob" })).toEqual(["between us"]);
    expect(await node.readAll({ kind: "replies", post: original.id, viewer: "eve" })).toEqual([]);
  });

  it("keeps all of that through an export and an import", async () => {
    const [from, to] = [await openLibrary(deployment), await openLibrary(deployment)];
    await from.batch([setPrivate(CLUB), setPrivate("group:old"), { op: "erase", account: "group:old" }]);
    await from.batch([eveFollows("tag:chess"), { ...eveFollows("43"), ask: true }]);
    await from.post({ author: "bob", text: "Friday", feeds: [CLUB, "tag:chess"] });
    const original = await from.post({ author: "sol", text: "in the open" });
    const repost = await from.post({ author: "bob", repostOf: original, feeds: [CLUB] });
    await from.post({ author: "bob", text: "between us", replyTo: repost });
    const file = join(tempFolder("moved"), "all.jsonl");
    await from.setDefaultPrivate(true);
    await from.export(file);
    await to.import("all", file);

    expect(await to.getAccount("unused", { viewer: null })).toMatchObject({ private: true });
    await to.updateAccount("43", { private: true });
    expect(ids(await to.requests("43"))).toEqual(["eve"]);
    expect(texts(await to.timeline("eve"))).toEqual([]);
    expect(texts(await to.replies(original, { viewer: "eve" }))).toEqual([]);
    expect(texts(await to.replies(original, { viewer: "bob" }))).toEqual(["between us"]);
    await expect(to.post({ author: "bob", feeds: ["group:old"] })).rejects.toMatchObject({ code: "gone" });
  });

  it("has new accounts start private on every process, if any was started so", async () => {
    const site = await deployment.fresh();
    const same = { ...deployment, fresh: async () => site };
    const before = await openLibrary(same);
    await openLibrary(same, { defaultPrivate: true });
    const after = await openLibrary(same, { defaultPrivate: false });
    for (const [at, feeds] of [before, after].entries()) {
      expect(await feeds.getAccount("unused", { viewer: null })).toEqual({ id: "unused", private: true });
      const post = await feeds.post({ author: `new${at}`, text: "Hello" });
      await expect(feeds.getPost(post, { viewer: "eve" })).rejects.toMatchObject({ code: "not_found" });
    }
    await after.setDefaultPrivate(false);
    const post = await before.post({ author: "newest", text: "Hello" });
    expect((await before.getPost(post, { viewer: "eve" })).text).toBe("Hello");
  });
});
