import { expect, it } from "vitest";
import { feedsOf } from "../support/calls.js";
import { describeOn } from "../support/deployments.js";
import { checkAccount, checkPost } from "../support/lookups.js";
import type { Write } from "../support/oracle.js";
import { startWorld } from "../support/world.js";
import { byToken, DATABASES } from "./support.js";

const shun = (op: "block" | "unblock" | "mute", account: string, target: string): Write => ({
  op,
  account,
  target,
});

describeOn(DATABASES, (deployment) => {
  it("takes a blocked account's words off its blocker's post, for everybody, until the block ends", async () => {
    const { world, node } = await startWorld(deployment);
    const { id } = await node.post("ann", "Hello");
    const react = (account: string, kind: string): Write => ({ op: "react", post: id, kind, account });
    const gang = Array.from({ length: 10 }, (_, at) => `troll${at}`);
    await node.write(react("eve", "insult"), react("eve", "like"), react("bob", "like"), react("bob", "wow"));
    await node.write(
      ...gang.flatMap((name) => [react(name, "chant"), react(name, "star")]),
      react("bob", "star"),
    );
    const kindsFor = async (viewer?: string | null) => {
      await checkPost(node.engine, world.oracle, id, viewer);
      const { page } = await node.read({ kind: "posts", account: "ann", viewer }, { include: ["reactions"] });
      return page.items[0].reactions;
    };
    const all = { insult: 1, like: 2, wow: 1, chant: 10, star: 11 };
    expect(await kindsFor("ann")).toEqual(all);

    await node.write(...gang.map((name) => shun("block", "cy", name)));
    expect(await kindsFor("cy")).toEqual({ ...all, chant: undefined });
    await node.write(shun("block", "ann", "eve"));
    for (const viewer of ["ann", "bob", null])
      expect(await kindsFor(viewer)).toEqual({ ...all, insult: undefined });
    expect(await kindsFor(undefined)).toEqual(all);
    await node.write(shun("unblock", "ann", "eve"));
    expect(await kindsFor("bob")).toEqual(all);
  });

  it("shows a blocked account only the name of its blocker, in its own mutes and blocks", async () => {
    const { world, node } = await startWorld(deployment);
    await node.write(shun("block", "ann", "eve"), shun("mute", "eve", "ann"), shun("block", "eve", "ann"));
    for (const list of ["mutes", "blocks"] as const) {
      const page = await feedsOf(node.engine)[list]("eve", { viewer: "eve" });
      expect(page.items).toEqual([{ id: "ann" }]);
    }
    await checkAccount(node.engine, world.oracle, "eve", "eve");
  });

  it("lets authors list and delete what they wrote under somebody who has since blocked them", async () => {
    const { world, node } = await startWorld(deployment);
    const { id } = await node.post("sol", "by sol");
    const reply = await node.post("bram", "a reply", { replyTo: id });
    const quote = await node.post("bram", "a quote", { repostOf: id });
    await node.write(shun("block", "sol", "bram"));

    const { page, texts } = await node.read({ kind: "posts", account: "bram", viewer: "bram" });
    expect(texts).toEqual(["a quote", "a reply"]);
    expect(JSON.stringify(page)).not.toContain("by sol");
    await checkPost(node.engine, world.oracle, quote.id, "bram");
    expect(await node.readAll("bram")).toEqual([]);
    expect(await byToken(node, "bram", { op: "post", author: "bram", replyTo: reply.id })).toBe("not_found");
    expect(await byToken(node, "bram", { op: "deletePost", post: reply.id })).toEqual({ changed: true });
  });

  it("leaves out a reply to a muted account", async () => {
    const { node } = await startWorld(deployment);
    await node.follow("ada", "mina", "bram");
    const { id } = await node.post("mina", "by mina");
    const reply = await node.post("bram", "to mina", { replyTo: id });
    await node.post("bram", "and more", { replyTo: reply.id });
    expect(await node.readAll("ada")).toHaveLength(3);
    await node.write(shun("mute", "ada", "mina"));
    expect(await node.readAll("ada")).toEqual([]);
  });

  it("leaves out a run of replies that began by answering a stranger, and keeps an author's own thread", async () => {
    const { node } = await startWorld(deployment);
    await node.follow("ada", "bram");
    for (const author of ["stranger", "bram"]) {
      let { id } = await node.post(author, `by ${author}`);
      for (const step of [1, 2, 3])
        ({ id } = await node.post("bram", `${step} under ${author}`, { replyTo: id }));
    }
    expect(await node.readAll("ada")).toEqual(["3 under bram", "2 under bram", "1 under bram", "by bram"]);
  });

  it("mutes all that a muted feed carries, however it comes, but for the reader's own posts", async () => {
    const { node } = await startWorld(deployment);
    await node.follow("ada", "tag:tea", "bram", "cy");
    await node.write(shun("mute", "ada", "tag:spoilers"));
    const feeds = ["tag:tea", "tag:spoilers"];
    const { id } = await node.post("stranger", "by tag", { feeds });
    await node.post("bram", "by author", { feeds });
    await node.post("cy", "by quote", { repostOf: id });
    await node.post("ada", "own", { feeds });
    expect(await node.readAll("ada")).toEqual(["own"]);
  });
});
