import { expect, it, vi } from "vitest";
import type { Write } from "../../src/index.js";
import { APPLICATION } from "../../src/model/principal.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { follows, lineOf, notifying, start } from "./support.js";

const WAVE = 500;
const each = (write: (name: string) => Write) => Array.from({ length: WAVE }, (_, at) => write(`f${at}`));
const erasures = each((account) => ({ op: "erase", account }));

describeOn([SQLITE, POSTGRES], (deployment) => {
  it("purges a wave in shared commits, and never lists all of it, though a subscriber is away", async () => {
    const { engine, node, store, feeds } = await start(deployment, { worker: false });
    await (await engine.subscriptions(APPLICATION).subscribe("away", () => {})).close();
    await feeds.batch([...follows(WAVE), ...each((author) => ({ op: "post", author, text: "spam" }))]);
    const { id } = await feeds.post({ author: "ada", feeds: ["f1", "tag"], notify: ["f2", "f3", "bob"] });
    await feeds.batch(erasures);
    const [commits, lists] = [vi.spyOn(store, "write"), vi.spyOn(store.erasures, "list")];
    while (await node.purgeOnce());
    expect(commits.mock.calls.length).toBeLessThanOrEqual(WAVE / 50);
    expect(lists.mock.settledResults.flatMap(({ value }) => value).length).toBeLessThan(3 * WAVE);
    expect(await feeds.getAccount("ada")).toMatchObject({ followerCount: 0 });
    expect(await feeds.getPost(id)).toMatchObject({ feeds: ["tag"], notify: ["bob"] });
    expect(await store.erasures.list({ purged: true })).toHaveLength(WAVE);

    await engine.subscriptions(APPLICATION).unsubscribe("away");
    while (await node.purgeOnce());
    expect(await store.erasures.list()).toEqual([]);
  });

  it("names nobody of a wave that awaits its purge, and counts small groups exactly", async () => {
    const { node, feeds, caughtUp } = await start(deployment);
    await feeds.follow("friend", "ada");
    await feeds.batch(follows(WAVE));
    await feeds.batch(
      ["a", "b", "c", "d", "f0", "f499"].map((follower) => ({ op: "follow", follower, followee: "bob" })),
    );
    await caughtUp();
    const idle = notifying(await node.restart({ worker: false }));
    const read = async (account: string) => (await idle.feeds.notifications(account)).items;
    await idle.feeds.batch(erasures);
    expect((await read("bob")).map(lineOf)).toEqual(["follow d+c+b 4"]);
    expect(await read("ada")).toMatchObject([{ actors: ["friend"] }]);
    await waitUntil("the purge", async () => !(await idle.node.purgeOnce()));
    expect((await read("ada")).map(lineOf)).toEqual(["follow friend 1"]);
  });
});
