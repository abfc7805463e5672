import { expect, it } from "vitest";
import { Viewer } from "../../src/engine/core/rules/viewer.js";
import { BLOCKED, MUTED } from "../../src/model/relations.js";
import { feedsOf } from "../support/calls.js";
import { describeOn } from "../support/deployments.js";
import { heldAt } from "../support/tap.js";
import { type Node, startWorld } from "../support/world.js";
import { byToken, DATABASES, setPrivate } from "./support.js";

const LARGE = "x".repeat(60_000);
/** The ids whose bodies were loaded whatever their size. */
const loadedWhole = ({ tap }: Node) => tap.argsOf("posts.byId").flatMap(([ids, most]) => (most ? [] : ids));

describeOn(DATABASES, (deployment) => {
  it("loads a large body only for a post that is shown", async () => {
    const { node } = await startWorld(deployment);
    const video = await node.post("bob", LARGE, { type: "video" });
    await node.posts("bob", 50, { text: LARGE });
    const { page } = await node.read({ kind: "posts", account: "bob", viewer: "ann" }, { types: ["video"] });
    expect(page.items).toEqual([video]);
    expect(loadedWhole(node)).toEqual([BigInt(video.id)]);
  });

  it.each(["deletePost", "block"])("shows no large body after a %s while it is being loaded", async (op) => {
    const { node } = await startWorld(deployment);
    const { id } = await node.post("bob", LARGE);
    await node.follow("ada", "bob");
    const hold = node.tap.hold("posts.byId", "before", { only: ([, most]) => !most });
    const reading = node.read("ada");
    await hold.reached;
    if (op === "deletePost") await node.write({ op, post: id });
    else
      await node.write(
        { op: "block", account: "bob", target: "ada" },
        { op: "editPost", post: id, text: "new" },
      );
    hold.release();
    expect((await reading).texts).toEqual([]);
  });

  it("keeps a reply's row small however long its chain, and still holds it to every ancestor", async () => {
    const { node } = await startWorld(deployment);
    let { id } = await node.post("author0", "root");
    for (let at = 1; at < 100; at++) ({ id } = await node.post(`author${at}`, "on", { replyTo: id }));
    await node.write(setPrivate("author40"));
    await node.follow("ann", "author40");
    const replies = await node.posts("bob", 3, { replyTo: id });
    const [row] = await node.store.posts.byId([BigInt(replies[0])]);
    expect(row.thread.audiences.length + row.thread.above.length).toBeLessThan(40);

    const seenBy = (viewer: string) => node.readAll({ kind: "posts", account: "bob", viewer });
    expect([await seenBy("ann"), await seenBy("eve")].map(({ length }) => length)).toEqual([3, 0]);
    const like = (account: string) =>
      byToken(node, account, { op: "react", post: id, kind: "like", account });
    expect([await like("ann"), await like("eve")]).toEqual([{ changed: true }, "not_found"]);
    await node.write({ op: "block", account: "author0", target: "ann" });
    expect(await seenBy("ann")).toEqual([]);
  });

  it("starts a read over when an account that it looked into goes private, and not for a stranger", async () => {
    const { node } = await startWorld(deployment);
    await node.follow("cy", "bob");
    await node.warm("cy");
    const followersWhile = async (account: string) => {
      const read = () => feedsOf(node.engine).following("bob", { viewer: "eve" });
      node.tap.calls = [];
      const finish = await heldAt(node, "accounts.links", "before", read);
      await node.write(setPrivate(account), { op: "follow", follower: "bob", followee: account });
      await finish();
      return node.tap.argsOf("accounts.byName").filter(([[name]]) => name === "eve").length;
    };
    expect([await followersWhile("stranger"), await followersWhile("bob")]).toEqual([1, 2]);
  });
});

it("leaves the muted out of a reader's sources, and copies nothing if it follows none of them", () => {
  const sourcesOf = (...relations: number[]) =>
    new Viewer(1, Uint32Array.from(relations), new Set()).sources();
  expect([...sourcesOf(1, 2, 3, 5, 8, MUTED + 2, MUTED + 4, MUTED + 8, BLOCKED + 9)]).toEqual([1, 3, 5]);
  const untouched = sourcesOf(1, 2, MUTED + 4);
  expect([[...untouched], untouched.buffer.byteLength]).toEqual([[1, 2], 12]);
});
