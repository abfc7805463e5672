import { expect, it, onTestFinished } from "vitest";
import { openDriver } from "../../src/backends/open.js";
import { SILENT } from "../../src/ports/logger.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { lineOf, notifying, start, startEndpoint } from "./support.js";

const DAY_MS = 86_400_000;

describeOn([SQLITE, POSTGRES], (deployment) => {
  it("tells once of a follow, a request, a like and a repost that are each done and undone five times", async () => {
    const endpoint = await startEndpoint();
    const { feeds, page, notificationStore } = await start(deployment, endpoint.settings);
    const { id } = await feeds.post({ author: "ada", text: "mine" });
    await feeds.updateAccount("ada", { private: true });
    let badges = 0;
    for (let round = 1; round <= 5; round++) {
      await feeds.follow("bob", "ada");
      await feeds.follow("cy", "ada", { ask: true });
      await feeds.react(id, "like", "bob");
      const repost = await feeds.post({ author: "bob", repostOf: id });
      const { items, unseen, newer } = await page("ada");
      badges += unseen;
      expect(items.map((group) => [lineOf(group), group.read])).toEqual([
        ["repost bob 1 mine", round > 1],
        ["reaction like bob 1 mine", false],
        ["request cy 1", false],
        ["follow bob 1", false],
      ]);
      await feeds.markSeen("ada", newer);
      await feeds.markRead("ada", [items[0].id]);
      await waitUntil("the webhooks", async () => (await notificationStore.outbox.depth()) === 0);
      await feeds.batch([
        { op: "unfollow", follower: "bob", followee: "ada" },
        { op: "unfollow", follower: "cy", followee: "ada" },
        { op: "unreact", post: id, kind: "like", account: "bob" },
        { op: "deletePost", post: repost.id },
      ]);
      expect((await page("ada")).items).toEqual([]);
    }
    expect([badges, endpoint.actors()]).toEqual([4, ["bob", "bob", "bob", "cy"]]);
  });

  it("lights the badge for a repeat of what was never seen, and sends no second webhook", async () => {
    const endpoint = await startEndpoint();
    const { feeds, page, notificationStore } = await start(deployment, endpoint.settings);
    const sent = () => waitUntil("the outbox", async () => (await notificationStore.outbox.depth()) === 0);
    await feeds.follow("bob", "ada");
    await endpoint.until(1);
    await sent();
    await feeds.unfollow("bob", "ada");
    const { newer } = await page("ada");
    await feeds.markSeen("ada", newer);
    await feeds.follow("bob", "ada");
    expect(await page("ada", { cursor: newer })).toMatchObject({ items: [{ actors: ["bob"] }], unseen: 1 });
    await sent();
    expect(endpoint.actors()).toEqual(["bob"]);
  });

  it("sends the webhook for a repeat when the first was undone before it got through", async () => {
    const endpoint = await startEndpoint();
    const { feeds, world, caughtUp, notificationStore } = await start(deployment, endpoint.settings);
    const { answer } = endpoint;
    endpoint.answer = (response) => response.writeHead(500).end();
    await feeds.follow("bob", "ada");
    await endpoint.until(1);
    await feeds.unfollow("bob", "ada");
    await caughtUp();
    await waitUntil("the retry to be dropped", async () => {
      world.nowMs += 100;
      return (await notificationStore.outbox.depth()) === 0;
    });
    endpoint.answer = answer;
    await feeds.follow("bob", "ada");
    await endpoint.until(2);
    expect(endpoint.actors()).toEqual(["bob", "bob"]);
  });

  it("forgets what was undone after a week, and at once when either account is erased", async () => {
    const { world, node, feeds, page, caughtUp, keyOf } = await start(deployment);
    const pairs = [
      { follower: "bob", followee: "ada" },
      { follower: "leaver", followee: "ada" },
      { follower: "bob", followee: "leaver" },
    ];
    await feeds.batch(pairs.map((pair) => ({ op: "follow", ...pair })));
    await feeds.markSeen("ada", (await page("ada")).newer);
    await feeds.batch(pairs.map((pair) => ({ op: "unfollow", ...pair })));
    await caughtUp();
    const driver = await openDriver(resolveSettings(world.site, {}), SILENT);
    onTestFinished(() => driver.close());
    const remembered = async (key: number) =>
      driver.query(
        `select 1 from ${driver.dialect.table("notification_undone")} where $1 in (actor, recipient)`,
        [key],
      );
    const leaver = await keyOf("leaver");
    expect(await remembered(leaver)).toHaveLength(2);
    await feeds.erase("leaver");
    await node.purged();
    expect([await remembered(leaver), (await remembered(await keyOf("ada"))).length]).toEqual([[], 1]);

    world.nowMs += 7 * DAY_MS + 1;
    const later = notifying(await node.restart());
    const ada = await later.keyOf("ada");
    await waitUntil("the expiry", async () => (await remembered(ada)).length === 0);
    await later.feeds.follow("bob", "ada");
    expect(await later.page("ada")).toMatchObject({ unseen: 1 });
  });
});
