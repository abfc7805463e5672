import { setImmediate as nextTurn } from "node:timers/promises";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { keyNamer } from "../../src/backends/redis/keys.js";
import { REWRITE } from "../../src/backends/redis/scripts.js";
import { Server } from "../../src/backends/redis/server.js";
import { SILENT } from "../../src/ports/logger.js";
import { build, id, idsOf, look, newEpoch, pushTo, range, stateOf } from "../support/inboxes.js";
import {
  cacheAt,
  expectAllRefused,
  forThisTest,
  inboxesAt,
  nextEpoch,
  UNAVAILABLE,
} from "../support/redis-cache.js";
import { describeWith } from "../support/servers/available.js";
import { waitUntil } from "../support/servers/process.js";
import { startProxy } from "../support/servers/proxy.js";
import {
  type RedisServer,
  redisServer,
  startRedis,
  startReplica,
  valkeyServer,
} from "../support/servers/redis.js";

async function proxyTo(server: RedisServer) {
  const proxy = await startProxy(server.port);
  onTestFinished(() => proxy.close());
  return Object.assign(proxy, { url: `redis://127.0.0.1:${proxy.port}` });
}

describeWith([redisServer], "a Redis key", () => {
  let server: RedisServer;
  beforeAll(async () => {
    server = await startRedis();
  });
  afterAll(() => server.stop());

  const damages: Record<string, (key: string) => Promise<unknown>> = {
    "a string": (key) => server.call("SET", key, "text"),
    "a hash": (key) => server.call("DEL", key).then(() => server.call("HSET", key, "a", "b")),
    "no body": (key) => server.call("LPOP", key),
    "a foreign body": (key) => server.call("LSET", key, 0, "something else"),
    "a foreign note": (key) => server.call("RPUSH", key, "exactly 16 bytes"),
    "one changed bit": (key) =>
      server.session(async (client) => {
        const head = (await client.lindexBuffer(key, 1)) as Buffer;
        head.writeUInt8(head.readUInt8(head.length - 1) ^ 1, head.length - 1);
        await client.lset(key, 1, head);
      }),
    "half a note": (key) =>
      server.session(async (client) => {
        await client.lset(key, -1, ((await client.lindexBuffer(key, -1)) as Buffer).subarray(0, -1));
      }),
  };

  it.each(Object.entries(damages))("with %s is a miss that harms no other reader", async (_, damage) => {
    const { epoch, inboxes } = await inboxesAt(server.url);
    const keyOf = keyNamer(epoch.database);
    await build(inboxes, [1, 2, 3, 4], stateOf([id(0)]));
    await pushTo(inboxes, [1, 2, 3, 4], [id(1)]);
    for (const reader of [1, 2, 3]) await damage(keyOf(reader));

    expect(await idsOf(inboxes, [1, 4])).toEqual([undefined, [id(0), id(1)]]);
    await pushTo(inboxes, [2, 4], range(2, 200).map(id));
    expect(await look(inboxes, 2)).toBeUndefined();
    await build(inboxes, [1, 3], stateOf([id(5)]));
    expect(await idsOf(inboxes, [1, 3, 4])).toEqual([[id(5)], [id(5)], range(0, 200).map(id)]);
  });

  it("from an old epoch is removed rather than pushed to for ever", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(server.url);
    await build(inboxes, [1], stateOf([]));
    await pushTo(cache.inboxes(await newEpoch(cache, epoch.database)), [1], range(0, 200).map(id));
    expect(await server.call("EXISTS", keyNamer(epoch.database)(1))).toBe(0);
  });

  it("is never written for a reader without an inbox", async () => {
    const { inboxes } = await inboxesAt(server.url);
    const before = await server.info("rdb_changes_since_last_save");
    await pushTo(inboxes, range(0, 2_000), [id(1)]);
    expect(await server.info("rdb_changes_since_last_save")).toBe(before);
  });

  it("that is never filled expires soon, however often it is read, and cannot grow without bound", async () => {
    const { epoch, inboxes } = await inboxesAt(server.url);
    const key = keyNamer(epoch.database)(1);
    const lease = await inboxes.open(1);
    await look(inboxes, 1);
    expect(await server.call("PTTL", key)).toSatisfy((ms: number) => ms > 0 && ms <= 60_000);
    await inboxes.push(range(0, 3_000).map((index) => ({ readers: Uint32Array.of(1), ids: [id(index)] })));
    await lease.fill(stateOf([]));
    expect(await server.call("EXISTS", key)).toBe(0);
  });

  it("stays smaller than its ids alone would be, however long it is pushed to", async () => {
    const { epoch, inboxes } = await inboxesAt(server.url);
    await build(inboxes, [1], stateOf([], { sources: range(0, 150).map((index) => index * 5_000) }));
    for (const index of range(0, 2_000)) await pushTo(inboxes, [1], [id(index * 1_000_000)]);
    expect(await server.call("MEMORY", "USAGE", keyNamer(epoch.database)(1))).toBeLessThan(800 * 8);
  });

  it("is compacted by reads that keep meeting its notes", async () => {
    const { epoch, inboxes } = await inboxesAt(server.url);
    await build(inboxes, [1], stateOf([]));
    for (const index of range(0, 100)) await pushTo(inboxes, [1], [id(index)]);
    await waitUntil("compaction", async () => {
      await idsOf(inboxes, Array(50).fill(1));
      return (await server.call<number>("LLEN", keyNamer(epoch.database)(1))) === 2;
    });
    expect(await idsOf(inboxes, [1])).toEqual([range(0, 100).map(id)]);
  });

  it("loses nothing that happens between a compaction's fetch and its rewrite", async () => {
    const { cache, epoch, inboxes } = await inboxesAt(server.url);
    const other = cache.inboxes(epoch);
    const many = range(0, 200).map(id);
    await build(inboxes, [1, 2, 3, 4], stateOf([]));
    // The first rewrite is held back while another worker acts.
    const send = Server.prototype.send;
    let calls = 0;
    const spy = vi.spyOn(Server.prototype, "send").mockImplementation(async function (this: Server, ...args) {
      if (args[1][0] === REWRITE.sha && calls++ === 0) {
        await pushTo(other, [1], [id(200)]);
        await pushTo(other, [2], range(200, 400).map(id));
        await other.drop([3], 9);
        await build(other, [4], stateOf([id(7)]));
      }
      return send.apply(this, args);
    });
    onTestFinished(() => spy.mockRestore());
    await pushTo(inboxes, [1, 2, 3, 4], many);
    expect(await idsOf(inboxes, [1, 2, 3, 4])).toEqual([
      [...many, id(200)],
      range(0, 400).map(id),
      undefined,
      [id(7)],
    ]);
  });

  it("is read in one command with the others of its turn", async () => {
    const { inboxes } = await inboxesAt(server.url);
    await look(inboxes, 1, 32);
    await server.call("CONFIG", "RESETSTAT");
    await Promise.all(range(0, 50).map((reader) => inboxes.read(reader, 32)));
    expect(await server.info("cmdstat_evalsha")).toMatch(/^calls=1,/);
  });

  it("is still served after the scripts are flushed", async () => {
    const { inboxes } = await inboxesAt(server.url);
    const lease = await inboxes.open(1);
    for (const call of [
      () => lease.fill(stateOf([id(0)])),
      () => pushTo(inboxes, [1], range(1, 200).map(id)),
    ]) {
      await server.call("SCRIPT", "FLUSH");
      await call();
    }
    expect(await idsOf(inboxes, [1])).toEqual([range(0, 200).map(id)]);
  });
});

for (const flavor of [redisServer, valkeyServer]) {
  describeWith([flavor], `${flavor.name} going back in time`, () => {
    it("is refused after a restart from a snapshot, until a new epoch begins", async () => {
      const server = await forThisTest(startRedis({ flavor }));
      // With a replica, the snapshot holds the replication id.
      await forThisTest(startReplica(server, { flavor }));
      const { cache, epoch, inboxes } = await inboxesAt(server.url);
      await build(inboxes, [1], stateOf([id(1)]));
      const lease = await inboxes.open(2);
      await server.snapshot();
      await pushTo(inboxes, [1, 2], [id(2)]);
      await server.restartFromSnapshot();

      const next = cache.inboxes(await nextEpoch(cache, epoch));
      expect(await server.call("DBSIZE")).toBe(2);
      await expectAllRefused(inboxes, 1, lease);
      await expectAllRefused(cacheAt(server.url).inboxes(epoch), 1);
      expect(await look(next, 1)).toBeUndefined();
      await build(next, [1], stateOf([id(1), id(2)]));
      expect(await idsOf(next, [1])).toEqual([[id(1), id(2)]]);
    });

    it("is refused when it is demoted, rewound and promoted under an open connection", async () => {
      const server = await forThisTest(startRedis({ flavor, settings: { "replica-read-only": "no" } }));
      const replica = await forThisTest(startReplica(server, { flavor }));
      const { cache, epoch, inboxes } = await inboxesAt(server.url);
      const idle = cacheAt(server.url).inboxes(epoch);
      await build(idle, [1], stateOf([id(1)]));
      await waitUntil("replication", () => replica.call("DBSIZE"));
      await replica.promote();
      await pushTo(inboxes, [1], [id(2)]);

      await server.follow(replica);
      await expectAllRefused(inboxes, 1);
      await expect(cache.identity()).rejects.toThrow("not a primary");
      await server.promote();
      await expectAllRefused(idle, 1);
      expect(await cache.identity()).not.toBe(epoch.cacheIdentity);
    });

    it("is refused as a replica, though that shares its primary's replication id", async () => {
      const server = await forThisTest(startRedis({ flavor }));
      const replica = await forThisTest(startReplica(server, { flavor }));
      const { epoch } = await inboxesAt(server.url);
      const inboxes = cacheAt(replica.url).inboxes(epoch);
      await expectAllRefused(inboxes, 1);
      await replica.call("CONFIG", "SET", "replica-read-only", "no");
      await expectAllRefused(inboxes, 1);
    });

    it("moves a process that is still on the old primary to the new one", async () => {
      const old = await forThisTest(startRedis({ flavor }));
      const promoted = await forThisTest(startReplica(old, { flavor }));
      const name = await proxyTo(old);
      const { cache, epoch } = await inboxesAt(name.url);
      await promoted.promote();
      name.restore(promoted.port);

      const current = await nextEpoch(cacheAt(name.url), epoch);
      const inboxes = cache.inboxes(current);
      await expect(pushTo(inboxes, [1], [id(1)])).rejects.toMatchObject(UNAVAILABLE);
      expect(await cache.identity()).toBe(current.cacheIdentity);
      expect(await pushTo(inboxes, [1], [id(1)])).toBe(0);
    });
  });
}

describeWith([redisServer], "a Redis outage", () => {
  /** Rejected before the event loop turns twice, so without waiting for the network. */
  async function expectRefusedAtOnce(call: Promise<unknown>) {
    const late = nextTurn().then(() => nextTurn("late"));
    await expect(Promise.race([call, late])).rejects.toMatchObject(UNAVAILABLE);
  }

  it("at the start is waited out, and logged once", async () => {
    const server = await forThisTest(startRedis());
    await server.kill();
    const logger = { ...SILENT, info: vi.fn(), warn: vi.fn() };
    const cache = cacheAt(server.url, logger);
    await expect(cache.identity()).rejects.toThrow(/ECONNREFUSED/);
    await expectAllRefused(
      cache.inboxes({ database: "0".repeat(16), id: "0".repeat(16), cacheIdentity: "" }),
      1,
    );
    await server.start();
    await waitUntil("Redis", () => cache.identity());
    expect([logger.warn.mock.calls.length, logger.info.mock.calls.length]).toEqual([1, 1]);
  });

  it("that hangs costs one timeout, and leaves the inboxes as they were", async () => {
    const server = await forThisTest(startRedis());
    const { cache, epoch, inboxes } = await inboxesAt(server.url);
    await build(inboxes, [1], stateOf([id(1)]));
    server.pause();
    await expect(inboxes.read(1, 32)).rejects.toThrow("no answer");
    await expectRefusedAtOnce(inboxes.read(1, 32));
    await expectRefusedAtOnce(pushTo(inboxes, [1], [id(2)]));
    await expectRefusedAtOnce(cache.identity());
    server.resume();
    expect(await waitUntil("Redis", () => cache.identity())).toBe(epoch.cacheIdentity);
    expect(await idsOf(inboxes, [1])).toEqual([[id(1)]]);
  });

  it("that pauses only writes is not taken to be over when a new connection is greeted", async () => {
    const server = await forThisTest(startRedis());
    const { inboxes } = await inboxesAt(server.url);
    await server.call("CLIENT", "PAUSE", 100_000, "WRITE");
    await expect(inboxes.read(1, 32)).rejects.toThrow("no answer");
    await waitUntil("a second try", async () =>
      /flags=b .*cmd=eval /.test(await server.call("CLIENT", "LIST")),
    );
    await expectRefusedAtOnce(inboxes.read(1, 32));
    await server.call("CLIENT", "UNPAUSE");
    await waitUntil("Redis", () => inboxes.open(1));
  });

  it("is not inferred from a busy event loop", async () => {
    const server = await forThisTest(startRedis());
    const { inboxes } = await inboxesAt(server.url);
    await build(inboxes, [1], stateOf([]));
    const pushed = pushTo(inboxes, [1], [id(1)]);
    await nextTurn();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1_300);
    expect(await pushed).toBe(1);
  });

  it("that loses a reply fails the push, which is not sent again", async () => {
    const server = await forThisTest(startRedis());
    const proxy = await proxyTo(server);
    const { epoch, inboxes } = await inboxesAt(proxy.url);
    await build(inboxes, [1], stateOf([]));
    await pushTo(inboxes, [1], [id(1)]);
    proxy.cutAfter("evalsha");
    await expect(pushTo(inboxes, [1], [id(2)])).rejects.toMatchObject(UNAVAILABLE);
    await waitUntil("the push to land", async () => (await look(inboxes, 1))?.ids.length === 2);
    expect(await server.call("LLEN", keyNamer(epoch.database)(1))).toBe(4);
  });

  it("for lack of memory fails writes, while reads and drops go on", async () => {
    const server = await forThisTest(startRedis());
    const { inboxes } = await inboxesAt(server.url);
    await build(inboxes, [1, 2], stateOf([id(1)]));
    await server.call("CONFIG", "SET", "maxmemory", 1);
    await expect(pushTo(inboxes, [1], [id(2)])).rejects.toThrow("OOM");
    await expect(inboxes.open(3)).rejects.toMatchObject(UNAVAILABLE);
    await inboxes.drop([2], 9);
    expect(await idsOf(inboxes, [1, 2])).toEqual([[id(1)], undefined]);
  });

  it("while it loads its data ends by itself", async () => {
    const settings = {
      "key-load-delay": 20_000,
      "loading-process-events-interval-bytes": 1_024,
      rdbcompression: "no",
    };
    const server = await forThisTest(startRedis({ settings }));
    const { cache, epoch, inboxes } = await inboxesAt(server.url);
    await build(inboxes, range(0, 2_000), stateOf(range(0, 500).map(id)));
    await server.snapshot();
    const restarted = server.restartFromSnapshot();
    await waitUntil("loading", () =>
      cache.identity().then(
        () => false,
        (error) => /loading/.test(error.message),
      ),
    );
    await expectAllRefused(inboxes, 1);
    await server.call("CONFIG", "SET", "key-load-delay", 0);
    await restarted;
    expect(await look(cache.inboxes(await nextEpoch(cache, epoch)), 1)).toBeUndefined();
  });

  it("is what a closed cache reports", async () => {
    const server = await forThisTest(startRedis());
    const { cache, inboxes } = await inboxesAt(server.url);
    await cache.close();
    await expectAllRefused(inboxes, 1);
    await waitUntil("the connection to close", async () => (await server.info("connected_clients")) === "1");
  });
});
