import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Write } from "../../src/index.js";
import { APPLICATION } from "../../src/model/principal.js";
import { exportAll } from "../../src/transfer/export.js";
import { importFile } from "../../src/transfer/import.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { tempFolder } from "../support/servers/process.js";
import { follows, lineOf, start, startEndpoint } from "./support.js";

async function exported({ engine }): Promise<string> {
  const file = join(tempFolder("export"), "all.jsonl");
  await exportAll(engine, file);
  return file;
}

/** All but the ids and cursors, which are positions in one database's log. */
async function listOf({ feeds }, account: string) {
  const { items, unseen, unread } = await feeds.notifications(account, { limit: 200 });
  return { items: items.map(({ id, ...group }) => group), unseen, unread };
}

const notificationsIn = (file: string) =>
  readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line.includes('"kind":"notification"'));

describeOn([SQLITE, POSTGRES], (deployment) => {
  it("moves groups with their order and their seen and read state, once, and raises no webhook", async () => {
    const from = await start(deployment);
    const { feeds, page, world } = from;
    const { id } = await feeds.post({ author: "ada", text: "mine" });
    await feeds.updateAccount("shy", { private: true });
    await feeds.batch([
      { op: "follow", follower: "ada", followee: "shy" },
      { op: "mute", account: "ada", target: "troll" },
      { op: "react", post: id, kind: "like", account: "leaver" },
      { op: "react", post: id, kind: "like", account: "bob" },
      { op: "post", author: "bob", replyTo: id, text: "reply" },
    ]);
    await feeds.markRead("ada", [(await page("ada")).items[0].id]);
    await feeds.batch(follows(3));
    const { newer } = await page("ada");
    await feeds.react(id, "like", "troll");
    await feeds.follow("late", "ada");
    await page("ada");
    await feeds.markSeen("ada", newer);
    world.nowMs += 1_000;
    // More than a chunk of the export, and stored in another order than they came.
    const reposters = Array.from({ length: 1_200 }, (_, at) => (at === 1_198 ? "shy" : `r${at}`));
    for (const authors of [reposters.slice(0, 600), reposters.slice(600)])
      await feeds.batch(authors.map((author): Write => ({ op: "post", author, repostOf: id })));
    await feeds.batch([
      { op: "erase", account: "leaver" },
      { op: "follow", follower: "cy", followee: "ada" },
      { op: "post", author: "cy", repostOf: id, text: "quote" },
      { op: "post", author: "cy", notify: ["ada", "bob"], text: "hello" },
    ]);
    await feeds.follow("cy", "shy", { ask: true });
    const file = await exported(from);
    expect((await listOf(from, "ada")).items.map((group) => [lineOf(group), group.seen, group.read])).toEqual(
      [
        ["mention cy 1 hello", false, false],
        ["repost cy 1 quote", false, false],
        ["follow cy 1", false, false],
        ["repost r1199+shy+r1197 1200 mine", false, false],
        ["follow late+f2+f1 4", false, false],
        ["reply bob 1 reply", true, true],
        ["reaction like bob 1 mine", true, false],
      ],
    );

    const endpoint = await startEndpoint();
    const to = await start(deployment, endpoint.settings);
    to.world.nowMs = world.nowMs;
    await importFile(to.engine, "all", file);
    await to.engine.notificationsRecorded();
    for (const account of ["ada", "bob", "shy"])
      expect(await listOf(to, account)).toEqual(await listOf(from, account));
    expect(await importFile(to.engine, "all", file)).toMatchObject({ added: 0 });
    expect(notificationsIn(await exported(to))).toEqual(notificationsIn(file));

    // They go on as any others do.
    for (const side of [from, to]) {
      side.world.nowMs = world.nowMs;
      await side.feeds.unmute("ada", "troll");
      await side.feeds.unfollow("f2", "ada");
      await side.feeds.follow("dee", "ada");
      await side.caughtUp();
    }
    await importFile(to.engine, "all", file);
    expect(await listOf(to, "ada")).toEqual(await listOf(from, "ada"));
    await endpoint.until(1);
    expect(endpoint.actors()).toEqual(["dee"]);
  });

  it("skips a notification of what is not so, and refuses one that lacks a field", async () => {
    const { engine, feeds } = await start(deployment, { worker: false });
    await feeds.follow("ada", "bob");
    const state = { createdAt: "2020-01-01", first: true, seen: false, read: false };
    const record = { kind: "notification", account: "ada", actor: "bob", type: "follow", ...state };
    const given = [record, { ...record, actor: "nobody" }, { ...record, account: "bob", actor: "ada" }];
    expect(await engine.importRecords(APPLICATION, given)).toEqual({ added: 1, present: 0, skipped: 2 });
    await expect(engine.importRecords(APPLICATION, [{ ...record, type: "reply" }])).rejects.toThrow(
      "A reply notification needs post",
    );
  });
});
