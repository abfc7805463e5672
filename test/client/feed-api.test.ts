import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createClient } from "../../src/client/index.js";
import { FanlineError, type FeedApi, openFanline } from "../../src/index.js";
import { startServer } from "../http/support.js";

async function openLibrary() {
  const dataDir = await mkdtemp(join(tmpdir(), "fanline-library-"));
  const api = await openFanline({ dataDir });
  return { api, stop: () => api.close().then(() => rm(dataDir, { recursive: true })) };
}

async function openClient() {
  const { url, adminKey, stop } = await startServer();
  return { api: createClient({ url, token: adminKey }), stop };
}

const texts = (page) => page.items.map((post) => post.text);
const ids = (page) => page.items.map((item) => item.id);

async function expectCode(work, code) {
  const error = await work.catch((error) => error);
  expect(error).toBeInstanceOf(FanlineError);
  expect(error.code).toBe(code);
  return error;
}

describe.each([
  ["the library", openLibrary],
  ["the client", openClient],
])("%s", (_, open) => {
  let api: FeedApi;
  let stop: () => Promise<void>;
  beforeAll(async () => {
    ({ api, stop } = await open());
  });
  afterAll(() => stop());

  it("takes a whole post wherever one is named", async () => {
    const post = await api.post({ author: "whole", text: "Root", externalId: "1" });
    expect((await api.post({ author: "whole", replyTo: post })).replyTo).toBe(post.id);
    await api.react(post, "like", "admirer");
    expect(await api.getPost(post, { include: ["reactions"] })).toMatchObject({ reactions: { like: 1 } });
    expect((await api.explain("whole", post)).reason).toBe("own");
    await api.deletePost(post);
    await expectCode(api.getPost(post.id), "not_found");
  });

  it("tells a request that waits from a follow", async () => {
    await api.updateAccount("guarded", { private: true });
    await api.follow("asker", "guarded", { ask: true });
    expect(await api.getFollow("asker", "guarded")).toEqual({ following: false, pending: true });
    await api.approve("guarded", "asker");
    expect(await api.getFollow("asker", "guarded")).toEqual({ following: true, pending: false });
  });

  it.each([
    ["mute", "unmute", "isMuting", "isBlocking"],
    ["block", "unblock", "isBlocking", "isMuting"],
  ])("tells of a %s, and only its maker", async (make, end, ask, askOther) => {
    expect(await api[ask]("cold", "loud")).toBe(false);
    await api[make]("cold", "loud");
    expect(await api[ask]("cold", "loud", { viewer: "cold" })).toBe(true);
    expect([await api[ask]("loud", "cold"), await api[askOther]("cold", "loud")]).toEqual([false, false]);
    await expectCode(api[ask]("cold", "loud", { viewer: "loud" }), "forbidden");
    await api[end]("cold", "loud");
    expect(await api[ask]("cold", "loud")).toBe(false);
  });

  it("refuses a bare value in place of an object, rather than drop it", async () => {
    await api.updateAccount("wary", { private: true });
    await expectCode(api.follow("hasty", "wary", true), "invalid_input");
    await expectCode(api.updateAccount("wary", false), "invalid_input");
    expect((await expectCode(api.post("bob"), "invalid_input")).message).toMatch(
      /must be (an|a JSON) object/,
    );
    expect(await api.isFollowing("hasty", "wary")).toBe(false);
  });

  it("follows, counts, lists and unfollows", async () => {
    await api.post({ author: "bob", text: "Hello" });
    expect(await api.follow("alice", "bob")).toEqual({ pending: false });
    await api.follow(42, "bob");
    expect(texts(await api.timeline("alice"))).toEqual(["Hello"]);
    expect([await api.isFollowing("42", "bob"), await api.isFollowing("bob", 42)]).toEqual([true, false]);
    expect(await api.getAccount("bob")).toMatchObject({ followerCount: 2, followingCount: 0, postCount: 1 });
    const first = await api.followers("bob", { limit: 1 });
    expect([ids(first), ids(await api.followers("bob", { cursor: first.next }))]).toEqual([
      ["42"],
      ["alice"],
    ]);
    expect(ids(await api.following("alice"))).toEqual(["bob"]);
    await api.unfollow("alice", "bob");
    expect(await api.timeline("alice")).toMatchObject({ items: [], next: null });
  });

  it("reads, edits and deletes a post by any of its names", async () => {
    const ref = { author: "cy", externalId: "e1" };
    const fields = { ...ref, text: "a", data: { at: new Date(0), gone: undefined }, feeds: ["tag"] };
    const post = await api.post(fields);
    expect(post.data).toEqual({ at: "1970-01-01T00:00:00.000Z" });
    expect(await api.post(fields)).toEqual(post);
    for (const name of [post.id, { id: post.id }, ref]) expect(await api.getPost(name)).toEqual(post);
    expect((await api.posts("tag")).items).toEqual([post]);
    await expectCode(api.post({ ...ref, text: "other" }), "conflict");
    expect(await api.editPost(ref, { text: "b" })).toMatchObject({ text: "b", editedAt: expect.any(String) });
    expect(await api.editPost(post.id, { data: null })).not.toHaveProperty("data");
    await api.deletePost(post.id);
    await api.deletePost(ref);
    await expectCode(api.getPost(post.id), "not_found");
    await expectCode(api.post(fields), "gone");
  });

  it("pages older and newer, by time and by type", async () => {
    for (const [at, type] of ["a", "b", "a,b", "c+d e"].entries()) {
      await api.post({ author: "di", text: `${at}`, type, createdAt: new Date(Date.UTC(2020, at)) });
    }
    const page = await api.timeline("di", { limit: 3, cursor: null, before: undefined });
    expect(texts(page)).toEqual(["3", "2", "1"]);
    expect(texts(await api.timeline("di", { cursor: page.next }))).toEqual(["0"]);
    expect(texts(await api.posts("di", { before: new Date("2020-02-15") }))).toEqual(["1", "0"]);
    expect(texts(await api.posts("di", { before: "2020-02-01T01:00:00+02:00" }))).toEqual(["0"]);
    expect(texts(await api.timeline("di", { types: ["a", "b"] }))).toEqual(["1", "0"]);
    expect(texts(await api.timeline("di", { types: ["a,b", "c+d e"] }))).toEqual(["3", "2"]);
    await api.post({ author: "di", text: "new" });
    expect(await api.timeline("di", { cursor: page.newer })).toMatchObject({
      items: [{ text: "new" }],
      more: false,
    });
  });

  it("applies a batch whole or not at all", async () => {
    const follow = { op: "follow", follower: "ed", followee: "flo" } as const;
    const error = await expectCode(
      api.batch([follow, { op: "editPost", post: "1", text: "x" }]),
      "not_found",
    );
    expect([error.index, await api.isFollowing("ed", "flo")]).toEqual([1, false]);
    expect(await api.batch([follow, follow, { op: "post", author: "flo" }])).toEqual([
      { changed: true },
      { changed: false },
      { changed: true, post: expect.objectContaining({ author: "flo" }) },
    ]);
  });

  it("asks, approves and removes followers of a private account", async () => {
    expect(await api.updateAccount("shy", { private: true })).toMatchObject({ private: true });
    const post = await api.post({ author: "shy", text: "secret" });
    expect(await api.follow("fan", "shy", { ask: true })).toEqual({ pending: true });
    expect(await api.batch([{ op: "follow", follower: "pest", followee: "shy", ask: true }])).toEqual([
      { changed: true, pending: true },
    ]);
    expect(ids(await api.requests("shy"))).toEqual(["pest", "fan"]);
    expect(await api.getAccount("shy", { viewer: "fan" })).toEqual({ id: "shy", private: true });
    await expectCode(api.getPost(post.id, { viewer: "fan" }), "not_found");
    await expectCode(api.requests("shy", { viewer: "fan" }), "forbidden");
    await api.approve("shy", "fan");
    await api.removeFollower("shy", "pest");
    await expectCode(api.approve("shy", "pest"), "not_found");
    expect(await api.getPost(post.id, { viewer: "fan" })).toEqual(post);
    expect(await api.isFollowing("fan", "shy", { viewer: "fan" })).toBe(true);
    expect(ids(await api.requests("shy"))).toEqual([]);
  });

  it("mutes, blocks, and explains what each did", async () => {
    const ref = { author: "loud", externalId: "l/1" };
    const { id } = await api.post(ref);
    const reasons = [];
    for (const step of ["follow", "mute", "unmute", "block", "unblock"]) {
      await api[step]("calm", "loud");
      const { visible, reason } = await api.explain("calm", step === "mute" ? id : ref);
      expect(ids(await api.timeline("calm"))).toEqual(visible ? [id] : []);
      reasons.push([reason, ...ids(await api.mutes("calm")), ...ids(await api.blocks("calm"))].join());
    }
    expect(reasons).toEqual([
      "follows_author",
      "muted,loud",
      "follows_author",
      "blocked,loud",
      "not_followed",
    ]);
  });

  it("replies, reposts and reacts by any of a post's names", async () => {
    const ref = { author: "op", externalId: ".." };
    const root = await api.post({ ...ref, text: "root" });
    const reply = await api.post({ author: "re", replyTo: ref, text: "reply" });
    expect(await api.post({ author: "re", repostOf: root.id })).toMatchObject({ original: root });
    await api.react(ref, "👍/+1", "re");
    await api.react(root.id, "wow", 7);
    await api.react(ref, "oops", "re");
    await api.unreact({ id: root.id }, "oops", "re");
    for (const name of [root.id, ref]) {
      expect((await api.replies(name)).items).toEqual([reply]);
      expect((await api.reactions(name, { kind: "wow" })).items).toEqual([{ account: "7", kind: "wow" }]);
      expect(await api.getPost(name, { include: ["reactions", "authors"], viewer: "re" })).toEqual({
        ...root,
        reactions: { "👍/+1": 1, wow: 1 },
        replyCount: 1,
        repostCount: 1,
        viewerReactions: ["👍/+1"],
        authors: { op: { id: "op", private: false } },
      });
    }
    expect((await api.posts("re", { replies: false, include: [] })).items).toMatchObject([
      { repostOf: root.id },
    ]);
  });

  it("erases an account", async () => {
    const { id } = await api.post({ author: "gone" });
    await api.follow("stays", "gone");
    await api.erase("gone");
    await api.erase("gone");
    await expectCode(api.getPost(id), "not_found");
    expect([ids(await api.timeline("stays")), ids(await api.following("stays"))]).toEqual([[], []]);
  });

  it("takes a viewer's name as it is", async () => {
    const author = "2020-01-01T10:00 01:00";
    const post = await api.post({ author, visibility: "followers" });
    expect(await api.getPost(post.id, { viewer: author })).toEqual(post);
  });

  it("keeps an account's data, whatever its keys, and signs tokens", async () => {
    const data = JSON.parse('{"__proto__":{"a":1},"constructor":{"prototype":2}}');
    expect(JSON.stringify((await api.updateAccount("gus", { data })).data)).toBe(JSON.stringify(data));
    expect(await api.createToken({ account: "gus" })).toMatch(/^[\w-]+\.[\w-]+\.[\w-]+$/);
  });

  it("takes any name as an account, an externalId and a type", async () => {
    const awkward = [
      ".",
      "..",
      "...",
      "../..",
      "%2e%2e",
      "a/b",
      "\\",
      "%",
      "%25",
      "%2F",
      "%1B.",
      "?#",
      " ",
      "a;b",
      ":id",
      "*",
    ];
    const pieces = fc.constantFrom(..."./%25Fe?#&=+, é😀");
    const random = fc.sample(fc.string({ unit: pieces, minLength: 3 }), { seed: 1, numRuns: 40 });
    for (const name of new Set([...awkward, "__proto__", "😀".repeat(64), "/".repeat(256), ...random])) {
      const ref = { author: name, externalId: name };
      const post = await api.post({ ...ref, type: name });
      await api.follow("reader", name);
      expect(await api.getPost(ref)).toEqual(post);
      expect((await api.timeline("reader", { types: [name] })).items).toEqual([post]);
      await api.deletePost(ref);
      expect(await api.getAccount(name)).toMatchObject({ id: name, followerCount: 1, postCount: 0 });
    }
  });

  const circular: Record<string, unknown> = {};
  circular.self = circular;
  it.each([
    ...["", "\ud800", "\x1b.", "x".repeat(257), 2 ** 53, 1.5, undefined, null, {}].map((name) => [
      "follow",
      ["a", name],
    ]),
    ...[Number.NaN, 1n, new Map(), [undefined], () => 1, circular].map((data) => [
      "post",
      [{ author: "a", data }],
    ]),
    ...[{ limit: 0 }, { limt: 1 }, { types: [] }, { before: new Date(Number.NaN) }].map((page) => [
      "timeline",
      ["a", page],
    ]),
    ...[7, undefined, { author: "a" }, { id: "1", author: "a", externalId: "b" }].map((ref) => [
      "deletePost",
      [ref],
    ]),
    ["post", [{ author: "a", createdAt: new Date(Number.NaN) }]],
    ...["", {}, ["a"], true, 1.5].map((viewer) => ["posts", ["a", { viewer }]]),
    ["posts", ["a", { include: ["nothing"] }]],
    ["explain", ["a", { author: "a" }]],
    ["post", [undefined]],
    ["editPost", ["1", {}]],
    ["batch", [undefined]],
    ["createToken", [{ account: "a", scope: "admin" }]],
  ])("refuses %s with %o", async (method, inputs) => {
    await expectCode(api[method](...inputs), "invalid_input");
  });

  it("refuses a made-up cursor, and finds no post by a made-up id", async () => {
    await expectCode(api.timeline("a", { cursor: "x" }), "invalid_cursor");
    await expectCode(api.getPost(".."), "not_found");
  });
});
