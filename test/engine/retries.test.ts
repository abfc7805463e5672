import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { writeOne } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

async function start() {
  const feeds = await openFanline(await SQLITE.fresh());
  onTestFinished(() => feeds.close());
  return feeds;
}

it("answers a retry with the same post after its parent was deleted or erased", async () => {
  const feeds = await start();
  const original = await feeds.post({ author: "ada", text: "x", externalId: "1" });
  const bare = await feeds.post({ author: "bob", repostOf: original.id });
  const requests = [
    { author: "cy", repostOf: bare.id, externalId: "repost" },
    { author: "cy", replyTo: { author: "ada", externalId: "1" }, text: "y", externalId: "reply" },
  ];
  const send = async () => (await Promise.all(requests.map(feeds.post))).map(({ id }) => id);
  const ids = await send();
  await feeds.deletePost(bare.id);
  expect(await send()).toEqual(ids);
  await feeds.erase("ada");
  expect(await send()).toEqual(ids);
});

it("refuses a retry that leaves out the post's visibility", async () => {
  const feeds = await start();
  const post = { author: "ada", text: "x", externalId: "1" };
  await feeds.post({ ...post, visibility: "followers" });
  await expect(feeds.post(post)).rejects.toMatchObject({ code: "conflict" });
});

it("takes no write to a quote whose original is gone, but its deletion", async () => {
  const feeds = await start();
  const original = await feeds.post({ author: "ada", text: "x" });
  const { id } = await feeds.post({ author: "bob", repostOf: original.id, text: "y" });
  await feeds.deletePost(original.id);
  const writes = [
    { op: "editPost", post: id, text: "z" },
    { op: "react", post: id, kind: "like", account: "cy" },
    { op: "post", author: "cy", repostOf: id },
  ];
  for (const write of writes) await expect(feeds.batch([write])).rejects.toMatchObject({ code: "not_found" });
  expect(await feeds.batch([{ op: "deletePost", post: id }])).toEqual([{ changed: true }]);
});

it("does not bring an erased name back for a write that only removes", async () => {
  const { node } = await startWorld(SQLITE);
  await node.follow("ada", "bob");
  await node.write({ op: "erase", account: "bob" });
  await node.unfollow("ada", "bob");
  await node.write({ op: "deletePost", post: { author: "bob", externalId: "1" } });
  expect(await node.store.accounts.byName(["bob"])).toEqual([]);
});

it("keeps one token from using up a post's kinds of reaction", async () => {
  const { node } = await startWorld(SQLITE);
  const { id } = await node.post("ada", "x");
  const react = (account, kind) =>
    writeOne(node.engine, { op: "react", post: id, kind, account }, { account, scope: "write", feeds: [] });
  for (const kind of ["a", "b", "c", "d", "e"]) await react("troll", kind);
  await expect(react("troll", "f")).rejects.toMatchObject({ code: "forbidden" });
  await react("bob", "f");
  expect(await react("troll", "f")).toEqual({ changed: true });
});

it("takes times as other languages write them, and no date that is not one", async () => {
  const feeds = await start();
  for (const createdAt of [
    "2024-01-01T00:00Z",
    "2024-01-01T01:00:00+0100",
    "2024-01-01T00:00:00.000000+00:00",
  ]) {
    expect((await feeds.post({ author: "ada", createdAt })).createdAt).toBe("2024-01-01T00:00:00.000Z");
  }
  for (const createdAt of ["2024-02-30T00:00Z", "2024-01-01T00:00"]) {
    await expect(feeds.post({ author: "ada", createdAt })).rejects.toThrow(
      "createdAt must be an ISO 8601 time",
    );
  }
});
