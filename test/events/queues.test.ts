import { Consumer, stringDeserializers } from "@platformatic/kafka";
import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import type { Delivery } from "../../src/engine/delivery/delivery.js";
import { firstIdAt } from "../../src/model/post-id.js";
import { APPLICATION } from "../../src/model/principal.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { describeOn, KAFKA, REDIS, SQS, servers } from "../support/deployments.js";
import { message } from "../support/queues.js";
import { waitUntil } from "../support/servers/process.js";
import { Tap } from "../support/tap.js";
import { type Feeds, matchesSchema, openParts } from "./support.js";

const HEAVY_FOLLOWERS = 2_001;
/** Longer than a job is left to a broker before the workers take it from the store. */
const PAST_GRACE_MS = 60_000;

const everyPushWith = (matches: (delivery: Delivery) => boolean) => ({
  times: Number.POSITIVE_INFINITY,
  only: ([deliveries]: unknown[]) => (deliveries as Delivery[]).some(matches),
});

// One server and two workers. The workers' clocks run behind, so that they never take from the store a job that is
// left to a broker, and a pass proves that the broker carried it.
describeOn([REDIS, SQS, KAFKA], (deployment) => {
  const tap = new Tap();
  let options: SettingOptions;
  let server: Awaited<ReturnType<typeof openParts>>;
  let feeds: Feeds;
  let workers: Feeds[];
  let behindMs = PAST_GRACE_MS;

  beforeEach(() => {
    tap.clear();
    behindMs = PAST_GRACE_MS;
  });
  beforeAll(async () => {
    options = await deployment.fresh();
    server = await openParts({ ...options, worker: false });
    feeds = server.feeds;
    const startWorker = async () => (await openParts(options, () => Date.now() - behindMs, tap)).feeds;
    workers = await Promise.all([startWorker(), startWorker()]);
    // A worker learns of the other at its next heartbeat.
    const postgres = await servers.postgres();
    const beats = `select min(expires_ms), max(expires_ms) from ${options.databaseSchema}.leases
      where name like 'worker:%' having count(*) = 2`;
    const joined = await waitUntil("two workers", async () => (await postgres.query(beats))[0]);
    await waitUntil("their heartbeats", async () => +(await postgres.query(beats))[0]?.min > +joined.max);
  });
  afterAll(() => {
    tap.clear();
    return Promise.all([feeds, ...workers].map((each) => each.close()));
  });

  const unsettled = (count: number) =>
    waitUntil(`${count} unsettled jobs`, async () => (await feeds.stats()).unsettled === count);
  const timeline = async (reader: string) => (await feeds.timeline(reader)).items.map(({ text }) => text);
  const pushed = () => Promise.all(workers.map(async (worker) => (await worker.stats()).postsPushed));

  async function followWithInbox(reader: string, author: string): Promise<void> {
    await feeds.follow(reader, author);
    await unsettled(0);
    await timeline(reader);
  }

  it("shares the work between two workers, and does each job once", async () => {
    const posts = Array.from({ length: 40 }, (_, at) => ({ op: "post", author: `author-${at}` }) as const);
    // A job may be done twice while a worker is joining.
    await waitUntil("a round that both workers share", async () => {
      const before = await pushed();
      for (const post of posts) await feeds.batch([post]);
      await unsettled(0);
      const [one = 0, other = 0] = (await pushed()).map((count, at) => count - (before[at] as number));
      return one > 0 && other > 0 && one + other === posts.length;
    });
  });

  it("settles small fan-outs while a heavy one is stuck", async () => {
    const fans = Array.from({ length: HEAVY_FOLLOWERS }, (_, at) => `fan-${at}`);
    await server.engine.importRecords(
      APPLICATION,
      fans.map((follower) => ({ kind: "follow", follower, followee: "star" })),
    );
    await followWithInbox("fan-0", "star");
    const [star] = await server.store.accounts.byName(["star"]);
    const heavy = tap.hold(
      "inboxes.push",
      "before",
      everyPushWith(({ readers }) => readers[0] === star?.key),
    );
    await feeds.post({ author: "star", text: "heavy" });
    await heavy.reached;
    // Enough authors that some share the star's worker and partition.
    await feeds.batch(fans.slice(1, 61).map((author) => ({ op: "post", author })));
    await unsettled(1);
    expect(await timeline("fan-0")).toEqual(["heavy"]);
    heavy.release();
    await unsettled(0);
    expect(await timeline("fan-0")).toEqual(["heavy"]);
  });

  it("parks a poison job alone, keeps its post in feeds, and delivers it on replay", async () => {
    await followWithInbox("reader", "ada");
    const poisonMs = Date.parse("2020-01-02T00:00:00Z");
    const poisoned = everyPushWith(({ ids }) => ids.includes(firstIdAt(poisonMs)));
    tap.fail("inboxes.push", "before", { ...poisoned, error: new TypeError("poisoned") });
    const startMs = Date.now();
    const results = await feeds.batch(
      ["before", "poison", "after"].map((text, at) => ({
        op: "post",
        author: "ada",
        text,
        createdAt: new Date(poisonMs + at - 1).toISOString(),
      })),
    );
    const letter = await waitUntil("a dead letter", async () => (await feeds.deadLetters())[0]);
    await unsettled(1);
    expect(await feeds.deadLetters()).toEqual([{ ...letter, error: "poisoned" }]);
    expect(JSON.parse(letter.body)).toMatchObject({ id: results[1]?.post?.id, position: letter.position });
    // Four pauses that double from at least 25 ms.
    expect(Date.parse(letter.time) + behindMs - startMs).toBeGreaterThan(350);
    expect(await timeline("reader")).toEqual(["after", "poison", "before"]);

    tap.clear();
    // A replayed job comes from the store.
    behindMs = -PAST_GRACE_MS;
    const { rebuilds } = await feeds.stats();
    expect(await feeds.replayDeadLetters([letter.id])).toBe(1);
    await unsettled(0);
    expect(await timeline("reader")).toEqual(["after", "poison", "before"]);
    expect([await feeds.deadLetters(), (await feeds.stats()).rebuilds]).toEqual([[], rebuilds]);
  });

  if (deployment.queued) {
    it("parks messages that are no events, ignores a forged one, and goes on", async () => {
      const junk = ["not JSON", "null", '{"position":"7"}'];
      const forged = JSON.stringify({ type: "post.created", author: "ada", postId: "1", position: 1e15 });
      await server.queue?.publish([forged, ...junk].map((body) => message(body, "ada")));
      await feeds.post({ author: "ada", text: "behind the junk" });
      await unsettled(0);
      await waitUntil("the junk to be parked", async () => (await feeds.deadLetters()).length >= junk.length);
      expect(await feeds.deadLetters()).toMatchObject(junk.map((body) => ({ body, position: null })));
      expect((await timeline("reader"))[0]).toBe("behind the junk");
      expect([await feeds.replayDeadLetters(), await feeds.deadLetters()]).toEqual([junk.length, []]);
    });
  }

  it("pushes the next job while the last is being settled, and each only once", async () => {
    await followWithInbox("eager", "cy");
    const total = async () => (await pushed()).reduce((sum, count) => sum + count);
    const before = await total();
    const settling = tap.hold("backlog.settle", "before", { times: Infinity });
    await feeds.post({ author: "cy", text: "first" });
    await settling.reached;
    await feeds.post({ author: "cy", text: "second" });
    await waitUntil("the second push", async () => (await total()) > before + 1);
    settling.release();
    await unsettled(0);
    expect([await total(), await timeline("eager")]).toEqual([before + 2, ["second", "first"]]);
  });

  it("waits out an outage for more tries than a poison job gets", async () => {
    await followWithInbox("patient", "bob");
    const redis = await servers.redis();
    tap.calls = [];
    redis.pause();
    try {
      await feeds.post({ author: "bob", text: "in the outage" });
      await waitUntil("six tries", () => tap.argsOf("inboxes.push").length >= 6);
      expect(await timeline("patient")).toEqual(["in the outage"]);
    } finally {
      redis.resume();
    }
    await unsettled(0);
    expect([await timeline("patient"), await feeds.deadLetters()]).toEqual([["in the outage"], []]);
  });

  if (deployment !== KAFKA) return;

  it("offers another consumer group each author's events in order, under its key, with ids and no content", async () => {
    const authors = ["writer-a", "writer-b", "writer-ü"];
    const expected: Record<string, string[]> = {};
    const write = async (author: string) => {
      const steps: string[] = [];
      for (let count = 0; count < 5; count++) {
        const { id } = await feeds.post({ author, text: "secret", data: { secret: true } });
        expect(BigInt(id)).toBeGreaterThan(2n ** 53n);
        await feeds.editPost(id, { text: "secret too" });
        await feeds.deletePost(id);
        steps.push(`post.created ${id}`, `post.edited ${id}`, `post.deleted ${id}`);
      }
      expected[author] = steps;
    };
    await Promise.all(authors.map(write));

    const analytics = new Consumer({
      clientId: "analytics",
      groupId: "analytics",
      bootstrapBrokers: options.kafkaBrokers as string[],
      deserializers: stringDeserializers,
      maxWaitTime: 100,
    });
    const seen: Record<string, string[]> = {};
    const ids = new Set<string>();
    try {
      for await (const { key, value } of await analytics.consume({
        topics: [options.kafkaTopic as string],
        mode: "earliest",
      })) {
        if (!authors.includes(key)) continue;
        const event = JSON.parse(value);
        expect([matchesSchema(event), event.author, value.includes("secret")]).toEqual([true, key, false]);
        if (!ids.has(event.id)) seen[key] = [...(seen[key] ?? []), `${event.type} ${event.postId}`];
        if (ids.add(event.id).size === Object.values(expected).flat().length) break;
      }
    } finally {
      await analytics.close(true);
    }
    expect(seen).toEqual(expected);
  });
});
