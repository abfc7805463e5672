import { fileURLToPath } from "node:url";
import { afterEach, beforeEach, expect, it } from "vitest";
import { APPLICATION } from "../../src/model/principal.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { startProcess, waitUntil } from "../support/servers/process.js";
import { type Feeds, labelOf, matchesSchema, openParts, recorder } from "./support.js";

const HOUR_MS = 3_600_000;

describeOn([SQLITE, POSTGRES], (deployment) => {
  const opened: Feeds[] = [];
  let database: SettingOptions;
  beforeEach(async () => {
    database = await deployment.fresh();
  });
  afterEach(() => Promise.all(opened.splice(0).map((feeds) => feeds.close())));

  async function open(hoursAgo = 0) {
    const parts = await openParts(database, () => Date.now() - hoursAgo * HOUR_MS);
    opened.push(parts.feeds);
    const post = (externalId: string) => parts.feeds.post({ author: "ada", externalId });
    const listen = async (name: string, options?: { from: "oldest" }) => {
      const heard = recorder();
      return { ...heard, ...(await parts.feeds.subscribe(name, heard.handle, options)) };
    };
    return { ...parts, post, listen };
  }

  it("forgets a name that is unsubscribed, and no other", async () => {
    const { feeds, post, listen } = await open();
    const [retired, kept] = [await listen("retired"), await listen("kept")];
    await feeds.unsubscribe("retired");
    await post("missed");
    await kept.until("missed");
    const again = await listen("retired");
    await post("later");
    await again.until("later");
    expect([retired, again].map(({ events }) => events.length)).toEqual([0, 1]);
  });

  it("gives each kind of change as a documented event, and none for a repeat", async () => {
    const { feeds, post, listen } = await open();
    const heard = await listen("all");
    await feeds.follow("bob", "ada");
    await feeds.follow("bob", "ada");
    const { id } = await feeds.post({ author: "ada", text: "secret", data: "secret", feeds: ["tag"] });
    await feeds.editPost(id, { text: "secret too" });
    const liking = { post: id, kind: "like", account: "bob" };
    const muting = { account: "bob", target: "cy" };
    await feeds.batch([
      { op: "react", ...liking },
      { op: "unreact", ...liking },
    ]);
    await feeds.deletePost(id);
    for (const op of ["mute", "unmute", "block", "unblock"] as const) await feeds.batch([{ op, ...muting }]);
    await feeds.unfollow("bob", "ada");
    await feeds.updateAccount("ada", { data: "secret", private: true });
    await feeds.batch([{ op: "follow", follower: "cy", followee: "ada", ask: true }]);
    await feeds.batch([{ op: "approve", account: "ada", follower: "cy" }]);
    const last = await post("last");
    await heard.until("last");

    expect(heard.events.map(({ version, id, position, time, ...rest }) => rest)).toEqual([
      { type: "follow.created", follower: "bob", followee: "ada" },
      { type: "post.created", author: "ada", postId: id },
      { type: "post.edited", author: "ada", postId: id },
      { type: "reaction.created", account: "bob", postId: id, kind: "like" },
      { type: "reaction.deleted", account: "bob", postId: id, kind: "like" },
      { type: "post.deleted", author: "ada", postId: id },
      ...["mute.created", "mute.deleted", "block.created", "block.deleted"].map((type) => ({
        type,
        ...muting,
      })),
      { type: "follow.deleted", follower: "bob", followee: "ada" },
      { type: "account.updated", account: "ada" },
      ...["request.created", "request.deleted", "follow.created"].map((type) => ({
        type,
        follower: "cy",
        followee: "ada",
      })),
      { type: "post.created", author: "ada", postId: last.id, externalId: "last" },
    ]);
    expect(heard.events.filter((event) => !matchesSchema(event))).toEqual([]);
    expect(matchesSchema({ ...heard.events[1], postId: Number(id) })).toBe(false);
    for (const event of heard.events) {
      const needed = Object.keys(event).filter((field) => field !== "externalId");
      expect(needed.filter((field) => matchesSchema({ ...event, [field]: undefined }))).toEqual([]);
    }
  });

  it("sends no more of an erased account's events, but names it in `account.erased` however late", async () => {
    const { feeds, post, listen, store } = await open();
    await (await listen("late")).close();
    await feeds.follow("bob", "ada");
    await post("unsent");
    await feeds.batch([{ op: "erase", account: "ada" }]);
    await waitUntil("the purge", async () => (await store.erasures.list())[0]?.purged);
    await post("by the next ada");

    const heard = await listen("late");
    await heard.until("by the next ada");
    expect(heard.events).toMatchObject([{ type: "account.erased", account: "ada" }, { author: "ada" }]);
    expect(matchesSchema(heard.events[0])).toBe(true);
    await waitUntil("the name to be forgotten", async () => (await store.erasures.list()).length === 0);
  });

  it("keeps the order of commits from two writers, however far behind it starts", async () => {
    const [one, other] = [await open(), await open()];
    const write = async ({ post }: typeof one, name: string) => {
      const ids: string[] = [];
      for (let count = 0; count < 100; count++) ids.push((await post(`${name}-${count}`)).id);
      return ids;
    };
    const written = (await Promise.all([write(one, "one"), write(other, "other")])).flat();
    const heard = await one.listen("late", { from: "oldest" });
    await other.post("last");
    await heard.until("last");
    const ids = heard.events.slice(0, -1).map((event) => "postId" in event && event.postId);
    expect(ids).toEqual(written.sort());
  });

  it("goes on after a restart where each name left off", async () => {
    const first = await open();
    await first.post("before");
    const [early, late] = [await first.listen("early"), await first.listen("late")];
    await early.close();
    await first.post("one");
    await late.until("one");
    await first.feeds.close();

    const second = await open();
    await second.post("two");
    const again = [await second.listen("early"), await second.listen("late", { from: "oldest" })];
    for (const heard of again) await heard.until("two");
    expect(again.map((heard) => heard.labels())).toEqual([["one", "two"], ["two"]]);
  });

  it("refuses a subscription that closing overtakes, which would keep the process alive", async () => {
    const { feeds } = await open();
    const subscribing = feeds.subscribe("late", () => {}).catch((error) => error);
    await feeds.close();
    expect(await subscribing).toMatchObject({ code: "closed" });
  });

  it("repeats events to a handler that fails, and holds up no other name", async () => {
    const { feeds, post, listen } = await open();
    const [refused, accepted] = [recorder(), recorder()];
    let failing = true;
    await feeds.subscribe("fragile", (events) => {
      (failing ? refused : accepted).handle(events);
      if (failing) throw new Error("not now");
    });
    const healthy = await listen("healthy");
    await post("one");
    await waitUntil("a second try", () => refused.labels().filter((label) => label === "one").length > 1);
    await post("two");
    await healthy.until("two");
    failing = false;
    await accepted.until("two");
    expect(accepted.labels()).toEqual(["one", "two"]);
    expect(accepted.events[0]).toEqual(refused.events[0]);
  });

  it("lets one process read a name at a time, and another take over when it is killed", async () => {
    const { feeds, post, store } = await open();
    const script = fileURLToPath(new URL("stuck-subscriber.ts", import.meta.url));
    const other = await startProcess({
      command: process.execPath,
      args: ["--import", "tsx", script, JSON.stringify(database)],
      env: {},
      ready: (output) => output.includes("subscribed"),
    });
    await post("handled");
    const { position } = await store.log.head();
    await waitUntil("its place to be kept", async () =>
      (await store.leases.list("subscription:")).some((lease) => lease.position === position),
    );
    await post("stuck");
    await waitUntil("the other process to stick", () => other.output.includes("stuck"));
    const heard: string[] = [];
    await feeds.subscribe("shared", (events) => {
      heard.push(...events.map((event) => (other.pid ? "too soon" : labelOf(event))));
    });
    const witness = recorder();
    await feeds.subscribe("witness", witness.handle);
    await post("later");
    await witness.until("later");
    await other.kill();
    await waitUntil("a takeover", () => heard.length > 0);
    expect(heard).toEqual(["stuck", "later"]);
  });

  it("says that events were lost to a name that was away for longer than the log is kept, and to no other", async () => {
    const past = await open(100);
    await (await past.listen("away")).close();
    await past.post("trimmed");
    await (await past.listen("caught up")).close();
    await past.feeds.close();
    const lately = await open(50);
    const { position } = await lately.store.log.head();
    await lately.post("kept");
    await lately.feeds.close();

    const { store, listen } = await open();
    await waitUntil(
      "a trim",
      async () => ((await store.log.since(-1, 1)).commits[0]?.position ?? 0) > position,
    );
    const all = [await listen("away"), await listen("caught up"), await listen("new", { from: "oldest" })];
    for (const heard of all) await heard.until("kept");
    expect(all.map((heard) => heard.labels())).toEqual([["events.lost", "kept"], ["kept"], ["kept"]]);
    expect(matchesSchema(all[0]?.events[0])).toBe(true);
  });

  it("makes no events of an import", async () => {
    const { engine, post, listen } = await open();
    const heard = await listen("all");
    const counts = await engine.importRecords(APPLICATION, [
      { kind: "account", id: "ada", data: 1 },
      { kind: "follow", follower: "bob", followee: "ada" },
      { kind: "post", author: "ada", externalId: "imported", createdAt: "2020-01-01T00:00:00Z" },
    ]);
    await post("last");
    await heard.until("last");
    expect([counts.added, heard.labels()]).toEqual([3, ["last"]]);
  });
});
