import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { keyNamer } from "../../src/backends/redis/keys.js";
import { SILENT } from "../../src/ports/logger.js";
import { build, id, idsOf, look, pushTo, range, stateOf } from "../support/inboxes.js";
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
