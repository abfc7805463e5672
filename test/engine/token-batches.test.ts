import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { writeOne } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

const ann = { account: "ann", scope: "write", feeds: [] } as const;
const towardsBob = (op) =>
  op.endsWith("follow") ? { op, follower: "ann", followee: "bob" } : { op, account: "ann", target: "bob" };

it.each([
  ["block", "unblock", "public"],
  ["unfollow", "follow", "followers"],
])(
  "judges a token's write after the %s, or the %s, before it in its batch",
  async (hide, show, visibility) => {
    const { node } = await startWorld(SQLITE);
    await node.follow("ann", "bob");
    const { id } = await node.post("bob", "root", { visibility });
    const below = await node.post("cy", "a reply", { replyTo: id });
    const writes = [id, below.id].flatMap((post) => [
      { op: "post", author: "ann", text: "mine", replyTo: post },
      { op: "post", author: "ann", repostOf: post },
      { op: "react", account: "ann", post, kind: "like" },
    ]);
    for (const write of writes) expect(await node.attempt([towardsBob(hide), write], ann)).toBe("not_found");
    await node.write(towardsBob(hide));
    expect(await node.attempt([towardsBob(show), ...writes], ann)).toHaveLength(7);
  },
);

it("refuses a token's reply that is committed together with a block by the author", async () => {
  const { node } = await startWorld(SQLITE);
  const { id } = await node.post("bob", "root");
  const lookup = node.tap.hold("posts.byId", "after");
  const replying = writeOne(node.engine, { op: "post", author: "ann", replyTo: id }, ann);
  await lookup.reached;
  await node.write({ op: "block", account: "bob", target: "ann" });
  lookup.release();
  await expect(replying).rejects.toMatchObject({ code: "not_found" });
});

it("refuses a field that a method of the library supplies itself", async () => {
  const feeds = await openFanline(await SQLITE.fresh());
  onTestFinished(() => feeds.close());
  const { id } = await feeds.post({ author: "bob", text: "Hello" });
  for (const [field, call] of Object.entries({
    op: () => feeds.post({ op: "deletePost", author: "bob" }),
    post: () => feeds.editPost(id, { post: "1", text: "Other" }),
    followee: () => feeds.follow("ann", "bob", { followee: "cy" }),
    account: () => feeds.updateAccount("ann", { account: "bob", private: true }),
  })) {
    await expect(call()).rejects.toMatchObject({
      code: "invalid_input",
      message: `The request has no field "${field}"`,
    });
  }
});
