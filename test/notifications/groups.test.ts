import { expect, it } from "vitest";
import type { Write } from "../../src/index.js";
import { APPLICATION } from "../../src/model/principal.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { lineOf, start, startEndpoint } from "./support.js";

const many = (count: number, write: (at: number) => Write) =>
  Array.from({ length: count }, (_, at) => write(at));

describeOn([SQLITE, POSTGRES], (deployment) => {
  it("makes each type, once a post and never from oneself, and undoes each with its cause", async () => {
    const { feeds, lines } = await start(deployment);
    const { id } = await feeds.post({ author: "ada", text: "mine", notify: ["ada"] });
    await feeds.updateAccount("ada", { private: true });
    await feeds.follow("bob", "ada");
    await feeds.follow("cy", "ada", { ask: true });
    await feeds.react(id, "like", "ada");
    await feeds.react(id, "like", "bob");
    const posts = [
      await feeds.post({ author: "bob", replyTo: id, text: "reply", notify: ["ada"] }),
      await feeds.post({ author: "bob", repostOf: id }),
      await feeds.post({ author: "bob", repostOf: id, text: "quote" }),
      await feeds.post({ author: "bob", text: "hello", notify: ["ada", "ada"] }),
    ];
    expect(await lines("ada")).toEqual([
      "mention bob 1 hello",
      "repost bob 1 quote",
      "repost bob 1 mine",
      "reply bob 1 reply",
      "reaction like bob 1 mine",
      "request cy 1",
      "follow bob 1",
    ]);
    for (const post of posts) await feeds.deletePost(post.id);
    await feeds.unreact(id, "like", "bob");
    await feeds.unfollow("bob", "ada");
    await feeds.approve("ada", "cy");
    expect(await lines("ada")).toEqual([]);
  });

  it("makes none of an import", async () => {
    const { engine, feeds, lines } = await start(deployment);
    const { id } = await feeds.post({ author: "ada", externalId: "mine" });
    const post = { author: "ada", externalId: "mine" };
    await engine.importRecords(APPLICATION, [
      { kind: "follow", follower: "bob", followee: "ada" },
      {
        kind: "post",
        author: "bob",
        createdAt: "2010-01-01",
        externalId: "old",
        replyTo: post,
        notify: ["ada"],
      },
      { kind: "reaction", post, reaction: "like", account: "bob" },
    ]);
    expect(await feeds.getPost(id, { include: ["reactions"] })).toMatchObject({
      replyCount: 1,
      reactions: { like: 1 },
    });
    expect(await lines("ada")).toEqual([]);
  });

  it("keeps the badge equal to the list when a muted account causes five notifications", async () => {
    const { feeds, page } = await start(deployment);
    const { id } = await feeds.post({ author: "ada", text: "mine" });
    await feeds.mute("ada", "troll");
    await feeds.follow("bob", "ada");
    await feeds.follow("troll", "ada");
    await feeds.react(id, "like", "troll");
    await feeds.post({ author: "troll", replyTo: id, text: "reply" });
    await feeds.post({ author: "troll", repostOf: id });
    await feeds.post({ author: "troll", text: "hello", notify: ["ada"] });
    const muted = await page("ada");
    expect([muted.items.map(lineOf), muted.unseen, muted.unread]).toEqual([["follow bob 1"], 1, 1]);
    await feeds.unmute("ada", "troll");
    const unmuted = await feeds.notifications("ada");
    expect([unmuted.items.length, unmuted.unseen, unmuted.unread]).toEqual([5, 5, 5]);
  });

  it("is silent about what a muted feed carries, but not about the reader's own post there", async () => {
    const endpoint = await startEndpoint();
    const { feeds, page, lines, notificationStore } = await start(deployment, endpoint.settings);
    const spoilers = { feeds: ["tag:tea", "tag:spoilers"] };
    await feeds.mute("ada", "tag:spoilers");
    const { id } = await feeds.post({ author: "ada", text: "mine", ...spoilers });
    const mention = await feeds.post({ author: "bob", text: "mention", notify: ["ada"], ...spoilers });
    await feeds.batch([
      { op: "post", author: "bob", text: "reply", replyTo: id, ...spoilers },
      { op: "post", author: "bob", text: "quote", repostOf: mention.id, notify: ["ada"] },
      { op: "react", post: id, kind: "like", account: "cy" },
    ]);
    expect(await page("ada")).toMatchObject({ items: [{ actors: ["cy"] }], unseen: 1, unread: 1 });
    await waitUntil("the webhooks", async () => (await notificationStore.outbox.depth()) === 0);
    expect(endpoint.actors()).toEqual(["cy"]);
    await feeds.unmute("ada", "tag:spoilers");
    expect(await lines("ada")).toHaveLength(4);
  });

  it("counts a large group without those who are muted, blocked or erased, at once", async () => {
    const { feeds, lines } = await start(deployment);
    const { id } = await feeds.post({ author: "ada", text: "mine" });
    for (const from of [0, 1_000])
      await feeds.batch(
        many(1_000, (at) => ({ op: "react", post: id, kind: "like", account: `f${from + at}` })),
      );
    expect(await lines("ada")).toEqual(["reaction like f1999+f1998+f1997 2000 mine"]);
    await feeds.batch([
      { op: "mute", account: "ada", target: "f1999" },
      { op: "block", account: "ada", target: "f1999" },
      { op: "block", account: "f5", target: "ada" },
      { op: "mute", account: "ada", target: "stranger" },
      { op: "erase", account: "f1997" },
    ]);
    expect((await feeds.notifications("ada")).items.map(lineOf)).toEqual([
      "reaction like f1998+f1996+f1995 1997 mine",
    ]);
  });

  it("neither names nor counts a repost that the recipient may not see", async () => {
    const { engine, feeds, lines } = await start(deployment);
    const { id } = await feeds.post({ author: "ada", text: "mine" });
    await feeds.updateAccount("shy", { private: true });
    await feeds.batch([
      ...["a", "b", "c", "d", "e", "e", "shy"].map((author): Write => ({ op: "post", author, repostOf: id })),
      { op: "post", author: "inner", repostOf: id, visibility: "followers" },
      { op: "post", author: "member", repostOf: id, visibility: "feeds", feeds: ["club"] },
    ]);
    expect(await lines("ada")).toEqual(["repost e+d+c 5 mine"]);
    await feeds.updateAccount("a", { private: true });
    await engine.importRecords(APPLICATION, [{ kind: "account", id: "b", private: true }]);
    expect(await lines("ada")).toEqual(["repost e+d+c 3 mine"]);
    for (const followee of ["a", "inner", "club"]) await feeds.follow("ada", followee);
    await feeds.updateAccount("shy", { private: false });
    expect(await lines("ada")).toEqual(["repost member+inner+shy 7 mine"]);
  });

  it("starts a new group once one is seen or read, and a cursor marks nothing that came after its page", async () => {
    const { feeds, page } = await start(deployment);
    const states = async () => (await page("ada")).items.map((one) => [lineOf(one), one.seen, one.read]);
    await feeds.follow("a", "ada");
    const first = await page("ada");
    await feeds.follow("b", "ada");
    const second = await page("ada");
    await feeds.markSeen("ada", first.newer);
    expect(await states()).toEqual([["follow b+a 2", false, false]]);
    await feeds.markSeen("ada", second.newer);
    await feeds.follow("c", "ada");
    await feeds.markRead("ada", [(await page("ada")).items[0]?.id as string]);
    await feeds.follow("d", "ada");
    expect(await states()).toEqual([
      ["follow d 1", false, false],
      ["follow c 1", true, true],
      ["follow b+a 2", true, false],
    ]);
    await expect(feeds.markSeen("ada", "999999")).rejects.toMatchObject({ code: "invalid_input" });
    await expect(feeds.markSeen("ada", "n00000000000fffff")).rejects.toMatchObject({
      code: "invalid_cursor",
    });
  });

  it("pages each group once while groups grow, and gives those that grew to `newer`", async () => {
    const { feeds, page } = await start(deployment);
    const { id } = await feeds.post({ author: "ada" });
    const react = (kind: number, account: string): Write => ({
      op: "react",
      post: id,
      kind: `k${kind}`,
      account,
    });
    await feeds.batch(many(5, (at) => react(at, "bob")));
    const first = await page("ada", { limit: 2 });
    await feeds.batch([react(0, "cy"), react(4, "cy"), react(5, "cy")]);
    const rest = await page("ada", { cursor: first.next });
    expect([...first.items, ...rest.items].map(({ kind }) => kind)).toEqual(["k4", "k3", "k2", "k1", "k0"]);
    const some = await page("ada", { cursor: first.newer, limit: 2 });
    const others = await page("ada", { cursor: some.newer });
    expect([some.items.map(lineOf), some.more]).toEqual([
      ["reaction k4 cy+bob 2", "reaction k0 cy+bob 2"],
      true,
    ]);
    expect([others.items.map(lineOf), others.more]).toEqual([["reaction k5 cy 1"], false]);
  });

  it("withdraws a request's notification when an imported follow resolves the request", async () => {
    const { engine, feeds, page } = await start(deployment);
    await feeds.updateAccount("ada", { private: true });
    await feeds.follow("bob", "ada", { ask: true });
    expect((await page("ada")).items).toHaveLength(1);
    await engine.importRecords(APPLICATION, [{ kind: "follow", follower: "bob", followee: "ada" }]);
    expect(await page("ada")).toMatchObject({ items: [], unread: 0 });
  });

  it("caps the badge, and finds what it counts below hidden groups and seen ones", async () => {
    const { feeds, page } = await start(deployment);
    const mentions = (author: string) => many(1_000, () => ({ op: "post", author, notify: ["ada"] }));
    await feeds.follow("first", "ada");
    await feeds.mute("ada", "troll");
    await feeds.batch(mentions("troll"));
    expect(await page("ada")).toMatchObject({ unseen: 1, unread: 1 });
    await feeds.batch(mentions("bob"));
    const full = await page("ada");
    expect(full).toMatchObject({ unseen: 1_000, unread: 1_000 });
    await feeds.follow("second", "ada");
    await page("ada");
    await feeds.markSeen("ada", full.newer);
    expect(await page("ada")).toMatchObject({ unseen: 1, unread: 1_000 });
  });
});
