import { expect, it, vi } from "vitest";
import type { Write } from "../../src/index.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { lineOf, notifying, start } from "./support.js";

const mentions = (count: number, account = (_: number) => "ada") =>
  Array.from({ length: count }, (_, at): Write => ({ op: "post", author: `f${at}`, notify: [account(at)] }));

describeOn([SQLITE, POSTGRES], (deployment) => {
  it("is not lit by what comes between a read and its mark, unless that shows", async () => {
    const { feeds, page, caughtUp } = await start(deployment);
    const { id } = await feeds.post({ author: "ada", text: "mine" });
    await feeds.mute("ada", "troll");
    await feeds.react(id, "like", "bob");
    const { newer } = await page("ada");
    for (const account of ["troll", "fickle", "foe", "leaver"]) await feeds.react(id, "like", account);
    await caughtUp();
    await feeds.unreact(id, "like", "fickle");
    await feeds.block("foe", "ada");
    await feeds.erase("leaver");
    await feeds.markSeen("ada", newer);
    expect(await page("ada")).toMatchObject({ items: [{ actors: ["bob"], seen: true }], unseen: 0 });

    await feeds.react(id, "like", "cy");
    await feeds.unmute("ada", "troll");
    const { items, unseen } = await page("ada");
    expect([items.map(lineOf), unseen]).toEqual([
      ["reaction like cy 1 mine", "reaction like troll+bob 2 mine"],
      2,
    ]);
  });

  it("asks the store for a thousand unread groups once, however many poll", async () => {
    const { feeds, store, page, notificationStore } = await start(deployment);
    await feeds.batch(mentions(1_000));
    await page("ada");
    await feeds.post({ author: "stranger" });
    const [groups, posts] = [vi.spyOn(notificationStore, "groups"), vi.spyOn(store.posts, "byId")];
    const pages = await Promise.all(Array.from({ length: 32 }, () => feeds.notifications("ada")));
    expect(new Set(pages.map(({ unread }) => unread))).toEqual(new Set([1_000]));
    expect(groups.mock.calls.filter(([, , { limit }]) => limit > 21)).toEqual([]);
    expect(posts.mock.calls.flatMap(([ids]) => ids).length).toBeLessThanOrEqual(1);
  });

  it("loads the bodies of a page's posts, and not of those that it only counts", async () => {
    const { node, feeds, caughtUp } = await start(deployment);
    const text = "x".repeat(20_000);
    await feeds.batch(mentions(100).map((post) => ({ ...post, text })));
    await caughtUp();
    const cold = notifying(await node.restart({ worker: false }));
    const loads = vi.spyOn(cold.store.posts, "byId");
    const page = await cold.feeds.notifications("ada", { limit: 2 });
    expect(page).toMatchObject({ items: [{ post: { text } }, { post: { text } }], unread: 100 });
    const rows = loads.mock.settledResults.flatMap(({ value }) => value);
    expect(rows.filter(({ json }) => json.includes(text)).length).toBeLessThanOrEqual(3);
  });

  it("follows every change of the rules at once, with no worker to record it", async () => {
    const { world, node, feeds, caughtUp } = await start(deployment);
    const { id } = await feeds.post({ author: "ada" });
    const posts = await feeds.batch(mentions(5));
    for (const account of ["first", "second"]) await feeds.react(id, "like", account);
    await caughtUp();
    const [reader, writer] = [
      notifying(await node.restart({ worker: false })),
      notifying(await world.start({ worker: false })),
    ];
    const changes: [Write, unread: number][] = [
      [{ op: "mute", account: "ada", target: "f0" }, 5],
      [{ op: "block", account: "f1", target: "ada" }, 4],
      [{ op: "updateAccount", account: "f2", private: true }, 3],
      [{ op: "deletePost", post: posts[3].post.id }, 2],
      [{ op: "erase", account: "f4" }, 1],
      [{ op: "erase", account: "second" }, 1],
      [{ op: "erase", account: "first" }, 0],
      [{ op: "follow", follower: "ada", followee: "f2" }, 1],
      [{ op: "unmute", account: "ada", target: "f0" }, 2],
    ];
    expect(await reader.feeds.notifications("ada")).toMatchObject({ unread: 6 });
    for (const [write, unread] of changes) {
      await writer.feeds.batch([write]);
      expect(await reader.feeds.notifications("ada"), JSON.stringify(write)).toMatchObject({ unread });
    }
    await writer.feeds.markRead("ada", [(await writer.feeds.notifications("ada")).items[0].id]);
    expect(await reader.feeds.notifications("ada")).toMatchObject({ unread: 1 });
  });

  it("writes no mark that changes nothing", async () => {
    const { feeds, page, notificationStore } = await start(deployment);
    await feeds.batch(mentions(2));
    const first = await page("ada");
    await feeds.markRead("ada", [first.items[0].id]);
    await feeds.markSeen("ada", first.newer);
    const second = await page("ada");
    await feeds.follow("bob", "ada");
    await page("ada");
    const writes = vi.spyOn(notificationStore, "mark");
    for (const account of ["ada", "f0", "unused"]) {
      await feeds.markRead(account, [first.items[0].id, "999999"]);
      for (const upTo of [first.newer, second.newer, first.items[0].id]) await feeds.markSeen(account, upTo);
    }
    expect(writes).not.toHaveBeenCalled();
    expect(await page("ada")).toMatchObject({ unseen: 1, unread: 2 });
  });

  it("writes the marks that come together in a few transactions, and each before its answer", async () => {
    const { feeds, page, notificationStore } = await start(deployment);
    await feeds.batch(mentions(200, (at) => (at < 190 ? "ada" : `reader${at}`)));
    const { items, newer } = await page("ada", { limit: 200 });
    const { mark } = notificationStore;
    const [reads, writes] = [vi.spyOn(notificationStore, "unread"), vi.spyOn(notificationStore, "mark")];
    // However slow the reads are, they all end during the first transaction.
    writes.mockImplementationOnce(async (marks) => {
      await waitUntil(
        "the reads",
        () => reads.mock.settledResults.filter(({ value }) => value).length === 190,
      );
      await mark(marks);
    });
    await Promise.all([
      feeds.markSeen("reader199", newer),
      ...items.map(({ id }) => feeds.markRead("ada", [id])),
    ]);
    expect(writes.mock.calls.length).toBeLessThanOrEqual(3);
    expect(await feeds.notifications("ada")).toMatchObject({ unread: 0 });
    expect(await feeds.notifications("reader199")).toMatchObject({ unseen: 0, unread: 1 });
  });
});
