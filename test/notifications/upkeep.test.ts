import { expect, it, vi } from "vitest";
import { effectsOf } from "../../src/engine/features/notifications/effects.js";
import { sieveFor } from "../../src/engine/features/notifications/guards.js";
import { record } from "../../src/engine/features/notifications/record.js";
import { NOTIFICATIONS_LEASE } from "../../src/ports/notification-store.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { follows, lineOf, notifying, start } from "./support.js";

const DAY_MS = 86_400_000;
const EVERYTHING = { by: "id", after: 0, upTo: Number.MAX_SAFE_INTEGER, order: "latest", limit: 10 } as const;

/** How many changes are past the consumer's stored place. */
const unread = async (store, notificationStore) =>
  (await store.log.head()).position - (await notificationStore.standing(0)).position;

describeOn([SQLITE, POSTGRES], (deployment) => {
  /** With no worker, so that the test is the consumer. */
  async function byHand() {
    const parts = await start(deployment, { worker: false });
    const { store, notificationStore } = parts;
    async function pass(holder: string) {
      const { commits } = await store.log.since(0, 100);
      const effects = commits.flatMap(({ changes, timeMs }) =>
        changes.flatMap((one) => effectsOf(one, timeMs)),
      );
      return record(notificationStore, holder, effects, (await store.log.head()).position, true);
    }
    return {
      ...parts,
      pass,
      hold: (holder: string) => store.leases.hold(NOTIFICATIONS_LEASE, holder, 60_000, -1),
    };
  }

  it("doubles nothing when the log comes again, and takes nothing from a consumer that lost its lease", async () => {
    const { feeds, store, pass, hold, notificationStore } = await byHand();
    const lines = async () => (await feeds.notifications("ada")).items.map(lineOf);
    await feeds.follow("bob", "ada");
    await feeds.unfollow("bob", "ada");
    await feeds.follow("bob", "ada");
    expect([await unread(store, notificationStore), await notificationStore.outbox.depth()]).toEqual([3, 0]);
    await hold("old");
    await pass("old");
    await feeds.markSeen("ada", (await feeds.notifications("ada")).newer);
    await store.leases.release(NOTIFICATIONS_LEASE, "old");
    await hold("new");
    await feeds.follow("cy", "ada");
    expect([await pass("old"), await lines()]).toEqual([false, ["follow bob 1"]]);
    await Promise.all([pass("new"), pass("new")]);
    expect(await lines()).toEqual(["follow cy 1", "follow bob 1"]);
    expect([await unread(store, notificationStore), await notificationStore.outbox.depth()]).toEqual([0, 2]);
  });

  it("keeps one webhook for a repeat, and makes a new one only if the first was withheld", async () => {
    const { world, feeds, notificationStore: notifications, pass, hold } = await byHand();
    const claim = (ended = []) =>
      notifications.outbox.exchange(ended, { nowMs: world.nowMs, untilMs: world.nowMs, limit: 9 });
    const record = (write: "follow" | "unfollow") => feeds[write]("bob", "ada").then(() => pass("test"));
    await hold("test");
    for (const write of ["follow", "unfollow", "follow"] as const) await record(write);
    const waiting = await claim();
    expect(await Promise.all(waiting.map(notifications.member))).toMatchObject([{ position: 3 }]);

    await record("unfollow");
    expect(await notifications.member(waiting[0])).toBeUndefined();
    await notifications.withhold(waiting[0]);
    expect(await claim(waiting)).toEqual([]);
    await record("follow");
    expect(await claim()).toMatchObject([{ position: 5 }]);
  });

  it("purges what an erased account received and caused, and adds nothing for it later", async () => {
    const { feeds, store, keyOf, pass, hold, notificationStore } = await byHand();
    await hold("test");
    await feeds.batch([...follows(999), { op: "follow", follower: "ada", followee: "bob" }]);
    await feeds.batch([
      { op: "post", author: "f1", notify: ["ada"] },
      { op: "post", author: "f2", notify: ["ada"] },
    ]);
    await pass("test");
    const keys = [await keyOf("ada"), await keyOf("bob")] as const;
    await feeds.follow("late", "ada");
    await feeds.post({ author: "ada", notify: ["bob"] });
    await feeds.erase("ada");
    let batches = 0;
    while (await notificationStore.purge([keys[0]])) batches++;
    await pass("test");
    // Or the read itself would leave the erased account out.
    await store.erasures.markPurged([keys[0]]);
    const left = await Promise.all(keys.map((key) => notificationStore.groups(key, sieveFor(0), EVERYTHING)));
    expect([batches, left, await notificationStore.purge([keys[0]])]).toEqual([3, [[], []], false]);
  });

  it("sheds the oldest webhooks from an outbox that is too full, and those that are too old", async () => {
    const { world, feeds, pass, hold, notificationStore } = await byHand();
    const { outbox } = notificationStore;
    await hold("test");
    await feeds.batch(follows(5));
    await pass("test");
    expect([await outbox.shed(world.nowMs, 5), await outbox.shed(world.nowMs, 2)]).toEqual([0, 3]);
    const kept = await outbox.exchange([], { nowMs: world.nowMs, untilMs: world.nowMs + 1, limit: 9 });
    expect(kept.map(({ position }) => position).sort()).toEqual([4, 5]);
    expect([await outbox.shed(world.nowMs + 1, 5), await outbox.depth()]).toEqual([2, 0]);
  });

  it("lets members go once they are older than the retention", async () => {
    const { world, node, feeds, caughtUp } = await start(deployment);
    await feeds.post({ author: "bob", notify: ["ada"] });
    await feeds.batch(follows(1_000));
    world.nowMs += DAY_MS;
    await feeds.follow("young", "ada");
    await caughtUp();
    world.nowMs += DAY_MS / 2;
    const later = notifying(await node.restart({ notificationRetention: "1d" }));
    await waitUntil("the old ones to go", async () => (await later.lines("ada")).join() === "follow young 1");
    expect(
      await later.notificationStore.groups(await later.keyOf("ada"), sieveFor(0), EVERYTHING),
    ).toHaveLength(1);
  });

  it("keeps its place in memory while nothing concerns it, and stores it in the end", async () => {
    const { feeds, store, caughtUp, notificationStore } = await start(deployment);
    await caughtUp();
    const [passes, ...commits] = [
      vi.spyOn(store.log, "since"),
      vi.spyOn(store.leases, "hold"),
      vi.spyOn(store.leases, "advance"),
      vi.spyOn(notificationStore, "transaction"),
    ];
    const startMs = performance.now();
    for (let count = 0; count < 10; count++) {
      const before = passes.mock.calls.length;
      await feeds.post({ author: "ada" });
      await waitUntil("a pass", () => passes.mock.calls.length > before);
    }
    const renewals = 1 + Math.ceil((performance.now() - startMs) / 1_500);
    expect(commits.flatMap(({ mock }): unknown[] => mock.calls).length).toBeLessThanOrEqual(2 * renewals);
    await waitUntil("the place to be stored", async () => (await unread(store, notificationStore)) === 0);
  });
});
