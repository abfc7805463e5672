import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { DATABASE_FILE } from "../../src/backends/sqlite/driver.js";
import type { Write } from "../../src/index.js";
import { APPLICATION } from "../../src/model/principal.js";
import { binding, openDatabase } from "../../src/model/sqlite.js";
import { waitUntil } from "../support/servers/process.js";
import { freshSite, startServer, watch } from "./support.js";

const post = (author: string, text: string, more = {}): Write => ({ op: "post", author, text, ...more });

describe.each(["feeds", "client"] as const)("live() of %s", (surface) => {
  async function start(options = {}) {
    const server = await startServer({ ...(await freshSite()), ...options });
    await server.feeds.follow("alice", "bob");
    return { ...server, api: server[surface] };
  }

  it.each(["push", "pull"])("tells of posts, edits and deletes under %s", async (strategy) => {
    const { feeds, api } = await start({ strategy });
    await feeds.post({ author: "bob", text: "before" });
    const alice = await watch(api, "alice");
    await feeds.post({ author: "stranger", text: "unrelated" });
    const made = await feeds.post({
      author: "bob",
      text: "line one\n\ndata: two \u2028 é😀",
      data: { a: 1 },
    });
    await alice.until(`post ${made.text}`);
    const edited = await feeds.editPost(made.id, { text: "edited" });
    await alice.until("edit edited");
    await feeds.deletePost(made.id);
    await alice.until(`delete ${made.id}`);
    expect(alice.events).toMatchObject([{ post: made }, { post: edited }, { id: made.id }]);
  });

  it("goes on from a page, and resumes with the edits and deletes that it missed", async () => {
    const { feeds, api } = await start();
    const [kept, doomed] = [await feeds.post({ author: "bob" }), await feeds.post({ author: "bob" })];
    const page = await feeds.timeline("alice");
    await feeds.batch([post("bob", "one"), post("bob", "two")]);
    const first = await watch(api, "alice", { cursor: page.newer });
    expect(await first.until("post two")).toEqual(["post one", "post two"]);
    await first.stop();

    await feeds.editPost(kept.id, { text: "draft" });
    await feeds.editPost(kept.id, { text: "final" });
    await feeds.deletePost(doomed.id);
    const second = await watch(api, "alice", { cursor: first.events[0]?.cursor });
    await feeds.post({ author: "bob", text: "three" });
    expect(await second.until("post three")).toEqual([
      "post two",
      "edit final",
      `delete ${doomed.id}`,
      "post three",
    ]);
  });

  it("applies each change of relations at its own place among the posts", async () => {
    const { feeds, api } = await start();
    await feeds.follow("alice", "tag");
    const alice = await watch(api, "alice");
    const [pair, target] = [
      { follower: "alice", followee: "carol" },
      { account: "alice", target: "bob" },
    ];
    await feeds.batch([
      post("carol", "not yet followed"),
      { op: "follow", ...pair },
      post("carol", "followed, and tagged", { feeds: ["tag"] }),
      { op: "unfollow", ...pair },
      post("carol", "unfollowed"),
      { op: "mute", ...target },
      post("bob", "muted"),
      { op: "unmute", ...target },
      post("bob", "unmuted"),
      post("dan", "tagged", { feeds: ["tag"] }),
      { op: "block", account: "dan", target: "alice" },
      post("dan", "blocking", { feeds: ["tag"] }),
      { op: "block", account: "alice", target: "dan" },
      { op: "unblock", account: "dan", target: "alice" },
      post("dan", "still blocked", { feeds: ["tag"] }),
      { op: "updateAccount", account: "eve", private: true },
      post("eve", "private", { feeds: ["tag"] }),
      post("alice", "own"),
    ]);
    expect(await alice.until("post own")).toEqual([
      "post followed, and tagged",
      "post unmuted",
      "post tagged",
      "post own",
    ]);
    await feeds.batch([
      { op: "unblock", account: "alice", target: "dan" },
      post("dan", "back", { feeds: ["tag"] }),
    ]);
    expect(await alice.until("post back")).toEqual(["post back"]);
  });

  it("does not show words that were written after a block", async () => {
    const { feeds, api } = await start();
    const alice = await watch(api, "alice");
    await feeds.batch([
      post("bob", "hello", { externalId: "1" }),
      { op: "block", account: "bob", target: "alice" },
      { op: "editPost", post: { author: "bob", externalId: "1" }, text: "secret" },
      post("alice", "own"),
    ]);
    expect(await alice.until("post own")).toEqual(["post own"]);
  });

  it("keeps a hidden post, replies to it, and its edits and deletion from those who may not see it", async () => {
    const { feeds, api } = await start();
    await feeds.follow("alice", "tag");
    await feeds.follow("bob", "carol");
    const alice = await watch(api, "alice");
    const hidden = await feeds.post({
      author: "carol",
      text: "hidden",
      visibility: "followers",
      feeds: ["tag"],
    });
    await feeds.post({ author: "bob", text: "reply", replyTo: hidden.id });
    await feeds.post({ author: "bob", text: "quote", repostOf: hidden.id });
    await feeds.editPost(hidden.id, { text: "still hidden" });
    await feeds.post({ author: "bob", text: "one" });
    expect(await alice.until("post one")).toEqual(["post one"]);
    await feeds.batch([{ op: "deletePost", post: hidden.id }, post("bob", "two")]);
    expect(await alice.until("post two")).toEqual(["post two"]);
  });

  it("edits and deletes reposts with their original, whose author the reader need not follow", async () => {
    const { feeds, api } = await start();
    const original = await feeds.post({ author: "carol", text: "original" });
    const repost = await feeds.post({ author: "bob", repostOf: original.id });
    const quote = await feeds.post({ author: "dan", text: "quote", repostOf: original.id });
    const requote = await feeds.post({ author: "bob", text: "requote", repostOf: quote.id });
    const alice = await watch(api, "alice");
    await feeds.editPost(original.id, { text: "corrected" });
    expect(await alice.until("edit of corrected")).toEqual(["edit of corrected"]);
    expect(alice.events[0]).toMatchObject({ post: await feeds.getPost(repost.id) });

    await feeds.batch([{ op: "deletePost", post: original.id }, post("bob", "next")]);
    const expected = [`delete ${repost.id}`, `delete ${requote.id}`, "post next"];
    expect(await alice.until("post next")).toEqual(expected);
    // Cut off between the two deletes, it gets only the second; after them, neither.
    const resume = async (at: number) =>
      (await watch(api, "alice", { cursor: alice.events[at]?.cursor })).until("post next");
    expect([await resume(1), await resume(2)]).toEqual([expected.slice(1), ["post next"]]);
  });

  it("filters as a page does", async () => {
    const { feeds, api } = await start();
    const parent = await feeds.post({ author: "bob" });
    const alice = await watch(api, "alice", { types: ["photo"], replies: false });
    await feeds.batch([
      post("bob", "plain"),
      post("bob", "reply", { type: "photo", replyTo: parent.id }),
      post("bob", "photo", { type: "photo" }),
    ]);
    expect(await alice.until("post photo")).toEqual(["post photo"]);
  });

  it("makes no events of an import, but takes up its follows", async () => {
    const { feeds, engine, api } = await start();
    const alice = await watch(api, "alice");
    await engine.importRecords(APPLICATION, [
      { kind: "post", author: "bob", text: "history", createdAt: "2010-01-01T00:00:00Z", externalId: "1" },
      { kind: "follow", follower: "alice", followee: "carol" },
    ]);
    await feeds.post({ author: "carol", text: "new" });
    expect(await alice.until("post new")).toEqual(["post new"]);
  });

  it("serves an account that is first used after its stream opened", async () => {
    const { feeds, api } = await start();
    const [follower, author] = [await watch(api, "newcomer"), await watch(api, "writer")];
    await feeds.batch([{ op: "follow", follower: "newcomer", followee: "writer" }, post("writer", "first")]);
    expect(await follower.until("post first")).toEqual(["post first"]);
    expect(await author.until("post first")).toEqual(["post first"]);
  });

  it("hides an erased author, and ends the streams of an erased reader", async () => {
    const { feeds, engine, api } = await start();
    const [alice, unused] = [await watch(api, "alice"), await watch(api, "unused")];
    await feeds.batch([post("bob", "last words"), { op: "erase", account: "bob" }, post("alice", "own")]);
    expect(await alice.until("post own")).toEqual(["reset", "post own"]);
    await feeds.erase("alice");
    expect(await alice.ended).toMatchObject({ code: "gone" });
    await feeds.erase("unused");
    expect(await unused.ended).toMatchObject({ code: "gone" });
    expect(engine.services.streams.count).toBe(0);
  });

  it("holds nothing for a consumer that stops reading, and misses nothing when it goes on", async () => {
    const { feeds, engine, api } = await start();
    const stream = api.live("alice");
    await stream.next();
    const texts = Array.from({ length: 1_000 }, (_, at) => `${at} `.padEnd(8_000, "."));
    await feeds.batch(texts.map((text) => post("bob", text)));
    const seen = [];
    for await (const event of stream) {
      if (event.type !== "ready" && seen.push("post" in event && event.post.text) === texts.length) break;
    }
    expect(seen).toEqual(texts);
    await waitUntil("the stream to close", () => engine.services.streams.count === 0);
  });

  it("refuses a cursor that is not a `newer`, and resets one that is ahead of the database", async () => {
    const { feeds, api } = await start();
    for (const cursor of ["nonsense", "p0000000000000001"]) {
      await expect(api.live("alice", { cursor }).next()).rejects.toMatchObject({ code: "invalid_cursor" });
    }
    const alice = await watch(api, "alice", { cursor: "n0000000000ffffff" });
    await feeds.post({ author: "bob", text: "new" });
    expect(await alice.until("post new")).toEqual(["reset", "post new"]);
  });
});

it("says `reset` when the database is restored, and goes on under the restored rules", async () => {
  const site = await freshSite();
  const { feeds } = await startServer(site);
  const file = join(site.dataDir as string, DATABASE_FILE);
  async function copy(from: string, to: string) {
    const source = openDatabase(from);
    await binding().backup(source, to);
    source.close();
  }
  await feeds.follow("alice", "bob");
  await copy(file, `${file}.backup`);
  await feeds.follow("alice", "carol");
  const alice = await watch(feeds, "alice");
  await feeds.post({ author: "carol", text: "lost" });
  await alice.until("post lost");
  await copy(`${file}.backup`, file);
  expect(await alice.until("reset")).toEqual(["reset"]);
  await feeds.batch([post("carol", "not followed"), post("bob", "new")]);
  expect(await alice.until("post new")).toEqual(["post new"]);
});
