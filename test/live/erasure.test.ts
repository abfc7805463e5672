import { expect, it } from "vitest";
import { feedsOf } from "../support/calls.js";
import { describeOn, REDIS, SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";
import { presentCursor, watch, writeMany } from "./support.js";

describeOn([SQLITE, REDIS], (deployment) => {
  async function start() {
    const { node } = await startWorld(deployment);
    const live = (account: string, cursor?: string) => watch(feedsOf(node.engine), account, { cursor });
    return { node, live };
  }

  it("deletes an erased author's posts that came by a tag or a repost, from open and resumed streams", async () => {
    const { node, live } = await start();
    await node.follow("ada", "tag", "bob");
    await node.follow("cy", "other tag");
    const tagged = await node.post("eve", "tagged", { feeds: ["tag"] });
    await node.post("eve", "hidden", { feeds: ["tag"], visibility: "followers" });
    const plain = await node.post("eve", "plain");
    const repost = await node.post("bob", undefined, { repostOf: plain.id });
    const quote = await node.post("dan", "quote", { repostOf: plain.id });
    const requote = await node.post("bob", "requote", { repostOf: quote.id });
    const cursor = await presentCursor(node.engine);
    const [open, unconcerned] = [await live("ada"), await live("cy")];
    await node.write({ op: "erase", account: "eve" });
    await node.purged();
    await node.post("dan", "end", { feeds: ["tag", "other tag"] });

    const expected = [...[repost, requote, tagged].map(({ id }) => `delete ${id}`), "post end"];
    expect(await open.until("post end")).toEqual(expected);
    expect(await (await live("ada", cursor)).until("post end")).toEqual(expected);
    expect(await (await live("ada", open.events[0]?.cursor)).until("post end")).toEqual(expected.slice(1));
    expect(await unconcerned.until("post end")).toEqual(["post end"]);
  });

  it("tells nothing of an erased author's posts to a reader that it had blocked", async () => {
    const { node, live } = await start();
    await node.follow("ada", "tag");
    await node.write({ op: "block", account: "eve", target: "ada" });
    await node.post("eve", "tagged", { feeds: ["tag"] });
    const ada = await live("ada");
    await node.write({ op: "erase", account: "eve" });
    await node.purged();
    await node.post("ada", "end");
    expect(await ada.until("post end")).toEqual(["post end"]);
  });

  it("resets a follower once for a wave of erasures, even one that was away until the purge", async () => {
    const { node, live } = await start();
    const { engine } = node;
    await writeMany(engine, 20, (at) => ({ op: "follow", follower: "ada", followee: `spammer ${at}` }));
    await writeMany(engine, 20, (at) => ({ op: "follow", follower: `spammer ${at}`, followee: "cy" }));
    await node.write({ op: "mute", account: "cy", target: "spammer 0" });
    const cursor = await presentCursor(engine);
    const open = await live("ada");
    await writeMany(engine, 20, (at) => ({ op: "erase", account: `spammer ${at}` }));
    await node.purged();
    await writeMany(engine, 1, () => ({ op: "post", author: "ada", text: "end", feeds: ["cy"] }));
    expect(await open.until("post end")).toEqual(["reset", "post end"]);
    expect(await (await live("ada", cursor)).until("post end")).toEqual(["reset", "post end"]);
    expect(await (await live("cy", cursor)).until("post end")).toEqual(["post end"]);
  });

  it("ends the stream of an unused name that is erased and then taken by somebody else", async () => {
    const { node, live } = await start();
    const unused = await live("ada");
    await node.write({ op: "erase", account: "ada" }, { op: "post", author: "ada", text: "secret" });
    expect(await unused.ended).toMatchObject({ code: "gone" });
    expect(unused.events).toEqual([]);
  });

  it("says no more of posts that came by a tag or a repost once their author turns private or blocks", async () => {
    const { node, live } = await start();
    await node.follow("ada", "tag", "bob");
    const posts = [
      await node.post("eve", "a", { feeds: ["tag"] }),
      await node.post("fay", "b", { feeds: ["tag"] }),
    ];
    for (const { id } of posts) await node.post("bob", undefined, { repostOf: id });
    const ada = await live("ada");
    await node.write(
      { op: "updateAccount", account: "eve", private: true },
      { op: "block", account: "fay", target: "ada" },
    );
    for (const { id } of posts) await node.write({ op: "editPost", post: id, text: "secret" });
    await node.post("ada", "end");
    expect(await ada.until("post end")).toEqual(["post end"]);
  });
});
