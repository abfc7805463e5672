import { expect, it } from "vitest";
import { SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

const AUTHORS = Array.from({ length: 300 }, (_, at) => `author ${at}`);

/** A reader of all the authors, each of whom has posted once, a minute after the last; and heads that are loaded. */
async function startWideReader() {
  const { world, node: first } = await startWorld(SQLITE);
  await first.follow("wide", ...AUTHORS);
  const createdAt = (at) => new Date(world.nowMs - (AUTHORS.length - at) * 60_000).toISOString();
  await first.write(
    ...AUTHORS.map((author, at) => ({ op: "post", author, text: author, createdAt: createdAt(at) })),
  );
  const node = await first.restart({ inboxSize: 30 });
  const sourcesAsked = async () => {
    await node.evict("wide");
    node.tap.calls = [];
    await node.read("wide");
    return node.tap.calls.find(({ point }) => point === "posts.newest").args[0].length;
  };
  expect(await sourcesAsked()).toBe(301);
  await expect.poll(sourcesAsked, { timeout: 60_000 }).toBe(30);
  await node.evict("wide");
  return { world, node };
}

it("rebuilds from the few sources that can reach the inbox, and still pages through them all", async () => {
  const { node } = await startWideReader();
  expect(await node.readAll("wide")).toEqual(AUTHORS.toReversed());
});

it("finds a dormant author's post that another process made just before the rebuild read its relations", async () => {
  const { world, node } = await startWideReader();
  const other = await world.start();
  const hold = node.tap.hold("accounts.sources", "before");
  const reading = node.read("wide");
  await hold.reached;
  await other.post("author 0", "awake");
  hold.release();
  await reading;
  await node.settled();
  expect((await node.read("wide")).texts[0]).toBe("awake");
});

it("finds a dormant author's imported post, and goes on below authors whose newest were deleted", async () => {
  const { node } = await startWideReader();
  const { page } = await node.read("wide", { limit: 40 });
  await node.write(...page.items.map(({ id }) => ({ op: "deletePost", post: id })));
  await node.import([{ kind: "post", author: "author 0", text: "imported", externalId: "1" }]);
  await node.evict("wide");
  expect((await node.read("wide", { limit: 2 })).texts).toEqual(["imported", "author 259"]);
});
