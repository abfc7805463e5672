import { describe, expect, it } from "vitest";
import { feedsOf, writeOne } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import type { Write } from "../support/oracle.js";
import { startWorld } from "../support/world.js";

const post = (text: string, more = {}): Write => ({ op: "post", author: "bob", text, ...more });
const editOfNothing: Write = { op: "editPost", post: "1", text: "lost" };

describe("group commit", () => {
  it("commits concurrent writes together, and a bad one fails alone", async () => {
    const { node } = await startWorld(SQLITE);
    const writes = Array.from({ length: 50 }, (_, at) => (at === 25 ? editOfNothing : post(`${at}`)));
    const answers = await Promise.all(writes.map((write) => node.attempt([write])));
    expect(answers.filter((answer) => typeof answer === "string")).toEqual(["not_found"]);
    expect(node.tap.argsOf("store.write")).toHaveLength(1);
    expect(await node.readAll("bob")).toHaveLength(49);
  });

  it("tries each write alone when the database refuses the group", async () => {
    const { node } = await startWorld(SQLITE);
    node.tap.fail("store.write", "before", { error: new Error("refused"), times: 2 });
    const answers = await Promise.allSettled(
      ["a", "b", "c"].map((text) => writeOne(node.engine, post(text))),
    );
    expect(answers.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
    expect((await feedsOf(node.engine).getAccount("bob")).postCount).toBe(2);
  });

  it("keeps nothing of a batch that fails, and names the write at fault", async () => {
    const { node } = await startWorld(SQLITE);
    const writes = [
      { op: "follow", follower: "ada", followee: "bob" },
      post("a", { externalId: "1" }),
      editOfNothing,
    ];
    await expect(feedsOf(node.engine).batch(writes)).rejects.toMatchObject({ code: "not_found", index: 2 });
    expect((await feedsOf(node.engine).getFollow("ada", "bob")).following).toBe(false);
    await node.post("bob", "b", { externalId: "1" });
    expect(await node.readAll("bob")).toEqual(["b"]);
  });

  it("finishes the writes that it accepted before closing", async () => {
    const { node } = await startWorld(SQLITE);
    const accepted = node.post("bob", "in time");
    const next = await node.restart();
    await accepted;
    await expect(async () => writeOne(node.engine, post("late"))).rejects.toMatchObject({ code: "closed" });
    expect(await next.readAll("bob")).toEqual(["in time"]);
  });
});

it("reposts the original of a bare repost, unless that repost was undone", async () => {
  const { node } = await startWorld(SQLITE);
  const { id } = await node.post("ada", "first");
  const [repostOf = ""] = await node.posts("bob", 1, { text: undefined, repostOf: id });
  expect(await node.post("cy", "quoted", { repostOf })).toMatchObject({ repostOf: id });
  await node.write({ op: "deletePost", post: repostOf });
  expect(await node.attempt([{ op: "post", author: "di", repostOf }])).toBe("not_found");
});

describe("externalId", () => {
  const ref = { author: "bob", externalId: "7" };

  it("makes a retry safe, also at the same moment, after an edit, and with keys in another order", async () => {
    const { node } = await startWorld(SQLITE);
    const send = (data: object) => node.post("bob", "hello", { externalId: "7", data });
    const [first, twin] = await Promise.all([send({ a: 1, b: 2 }), send({ b: 2, a: 1 })]);
    expect(twin).toEqual(first);
    await node.write({ op: "editPost", post: ref, text: "edited" });
    expect(await send({ a: 1, b: 2 })).toMatchObject({ id: first.id, text: "edited" });
  });

  it.each([
    { text: "other" },
    { data: 1 },
    { type: "photo" },
    { feeds: ["tag"] },
    { createdAt: "2020-01-01T00:00:00Z" },
  ])("conflicts when sent again with %o", async (difference) => {
    const { node } = await startWorld(SQLITE);
    await node.write(post("hello", ref));
    expect(await node.attempt([post("hello", { ...ref, ...difference })])).toBe("conflict");
  });

  it("is unique only for each author, and stays deleted even if that came first", async () => {
    const { node } = await startWorld(SQLITE);
    await node.write({ op: "deletePost", post: ref });
    expect(await node.attempt([post("late", ref)])).toBe("gone");
    expect(await node.post("cy", "mine", { externalId: "7" })).toMatchObject({ author: "cy" });
  });
});

describe("limits", () => {
  const nested = (depth: number): unknown => (depth === 0 ? 1 : [nested(depth - 1)]);
  const names = (count: number) => Array.from({ length: count }, (_, at) => `tag:${at}`);

  it.each([
    ["author", "é".repeat(128), `${"é".repeat(128)}x`],
    ["author", Number.MAX_SAFE_INTEGER, 2 ** 53],
    ["author", "a b", "a\nb"],
    ["text", "x".repeat(65_536), "x".repeat(65_537)],
    ["data", "x".repeat(65_534), "x".repeat(65_535)],
    ["data", nested(32), nested(33)],
    ["feeds", names(20), names(21)],
    ["createdAt", "1970-01-01T00:00:00Z", "1969-12-31T23:59:59.999Z"],
    ["createdAt", "2024-05-01T00:01:00Z", "2024-05-01T00:01:00.001Z"],
  ])("takes %s up to its limit, and names it beyond (%#)", async (field, most, tooMuch) => {
    const { node } = await startWorld(SQLITE);
    await expect(writeOne(node.engine, post("", { [field]: tooMuch }))).rejects.toMatchObject({
      code: "invalid_input",
      message: expect.stringContaining(field),
    });
    expect((await node.store.log.head()).position).toBe(0);
    expect(await writeOne(node.engine, post("", { [field]: most }))).toMatchObject({ changed: true });
  });

  it("takes a time up to a minute ahead as now", async () => {
    const { node } = await startWorld(SQLITE);
    const { createdAt } = await node.post("bob", "early", { createdAt: "2024-05-01T00:00:59Z" });
    expect(createdAt).toBe("2024-05-01T00:00:00.000Z");
  });

  it("bounds batches and pages, and refuses cursors that it did not issue", async () => {
    const { node } = await startWorld(SQLITE);
    const invalid = { code: "invalid_input" };
    await expect(feedsOf(node.engine).batch(Array(1_001).fill(post("")))).rejects.toMatchObject(invalid);
    await node.posts("bob", 1_000);
    const { page } = await node.read("bob", { limit: 200 });
    for (const limit of [0, 201, 1.5])
      await expect(feedsOf(node.engine).timeline("bob", { limit })).rejects.toMatchObject(invalid);
    for (const cursor of ["", "nonsense", page.next?.slice(0, -1), page.newer.replace("n000", "n001")]) {
      await expect(feedsOf(node.engine).timeline("bob", { cursor })).rejects.toMatchObject({
        code: "invalid_cursor",
      });
    }
  });
});
