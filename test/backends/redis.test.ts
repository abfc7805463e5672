import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { keyNamer, marksKey } from "../../src/backends/redis/keys.js";
import { REWRITE } from "../../src/backends/redis/scripts.js";
import { Server } from "../../src/backends/redis/server.js";
import { marksAfter } from "../../src/model/change.js";
import { SILENT } from "../../src/ports/logger.js";
import { build, id, idsOf, look, pushTo, range, settledPush, stateOf } from "../support/inboxes.js";
import {
  cacheAt,
  expectAllRefused,
  expectDistrusted,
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
    async function warmServer(settings = {}) {
      const server = await forThisTest(startRedis({ flavor, settings }));
      const found = await inboxesAt(server.url);
      await build(found.inboxes, [1], stateOf([id(1)]));
      const rewind = async () => {
        await server.restartFromSnapshot();
        await waitUntil("Redis", () => found.cache.check().then(() => true));
      };
      return { server, rewind, ...found };
    }

    it("is refused after a restart from a snapshot, until a new epoch begins", async () => {
      const { server, rewind, cache, epoch, inboxes } = await warmServer();
      await server.snapshot();
      await settledPush(inboxes, epoch, [1], [id(2)]);
      await rewind();

      expect(await server.call("EXISTS", keyNamer(epoch.database)(1))).toBe(1);
      await expectDistrusted(inboxes, 1);
      await expectDistrusted(cacheAt(server.url).inboxes(epoch), 1);
      const next = cache.inboxes(await nextEpoch(cache, epoch));
      expect(await look(next, 1)).toBeUndefined();
      await build(next, [1], stateOf([id(1), id(2)]));
      expect(await idsOf(next, [1])).toEqual([[id(1), id(2)]]);
    });

    it("stays warm through a restart that lost nothing, even for a process that is behind the log", async () => {
      const { server, rewind, cache, epoch, inboxes } = await warmServer();
      const behind = { ...epoch };
      for (const index of range(2, 9)) await settledPush(inboxes, epoch, [1], [id(index)]);
      await server.snapshot();
      await rewind();
      for (const known of [epoch, behind]) {
        expect(await cache.holds(known)).toBe(true);
        expect(await idsOf(cache.inboxes(known), [1])).toEqual([range(1, 9).map(id)]);
      }
    });

    it("shows even if the lost push had found no inbox", async () => {
      const { server, rewind, epoch, inboxes } = await warmServer();
      await server.snapshot();
      await server.call("DEL", keyNamer(epoch.database)(1));
      await settledPush(inboxes, epoch, [1], [id(2)]);
      await rewind();
      await expectDistrusted(inboxes, 1);
    });

    it("fails the pass in the middle of which it happened, and no other", async () => {
      const { server, rewind, epoch, inboxes } = await warmServer();
      const pass = inboxes.pass();
      await pushTo(pass, [1], [id(2)]);
      await server.snapshot();
      await pass.drop([1], 9);
      await rewind();
      await pushTo(pass, [1], [id(3)]);
      await expect(pass.seal()).rejects.toThrow("about to be settled");
      await settledPush(inboxes, epoch, [1], [id(4)]);
      expect(await idsOf(inboxes, [1])).toEqual([range(1, 5).map(id)]);
    });

    it("is not hidden by a worker that has yet to hear of the lost settlement", async () => {
      const { server, rewind, cache, epoch, inboxes } = await warmServer();
      const unaware = cache.inboxes({ ...epoch }).pass();
      await server.snapshot();
      await settledPush(inboxes, epoch, [1], [id(2)]);
      await rewind();
      await pushTo(unaware, [1], [id(3)]);
      epoch.marks = marksAfter(epoch.marks, 1e6, await unaware.seal());
      await expectDistrusted(inboxes, 1);
    });

    it("does not let a compaction from before it take the place of later pushes", async () => {
      const { server, rewind, epoch, inboxes } = await warmServer();
      await server.snapshot();
      const send = Server.prototype.send;
      let rewrites = 0;
      const spy = vi.spyOn(Server.prototype, "send").mockImplementation(async function (
        this: Server,
        ...args
      ) {
        if (args[1][0] === REWRITE.sha && rewrites++ === 0) {
          await rewind();
          await settledPush(inboxes, epoch, [1], [id(500)]);
        }
        return send.apply(this, args);
      });
      onTestFinished(() => spy.mockRestore());
      await pushTo(inboxes, [1], range(2, 200).map(id));
      expect(rewrites).toBe(1);
      expect(await idsOf(inboxes, [1])).toEqual([[id(1), id(500)]]);
    });

    it("is refused when it is demoted, rewound and promoted under an open connection", async () => {
      const { server, cache, epoch, inboxes } = await warmServer({ "replica-read-only": "no" });
      const replica = await forThisTest(startReplica(server, { flavor }));
      const idle = cacheAt(server.url).inboxes(epoch);
      expect(await idsOf(idle, [1])).toEqual([[id(1)]]);
      await replica.promote();
      await settledPush(inboxes, epoch, [1], [id(2)]);

      await server.follow(replica);
      await expectDistrusted(inboxes, 1);
      await server.promote();
      await expectDistrusted(idle, 1);
      expect(await cache.holds(epoch)).toBe(false);
    });

    it("is refused as a replica, which takes no writes", async () => {
      const { server, epoch } = await warmServer();
      const replica = await forThisTest(startReplica(server, { flavor }));
      await expectAllRefused(cacheAt(replica.url).inboxes(epoch), 1);
    });

    it("moves a process that is still on the old primary to the new one", async () => {
      const old = await forThisTest(startRedis({ flavor }));
      const promoted = await forThisTest(startReplica(old, { flavor }));
      const name = await proxyTo(old);
      const { cache, epoch, inboxes } = await inboxesAt(name.url);
      await promoted.promote();
      name.restore(promoted.port);
      await settledPush(inboxes, epoch, [1], [id(1)]);

      const current = await nextEpoch(cacheAt(name.url), epoch);
      await expectDistrusted(cache.inboxes(current), 1);
      expect(await cache.holds(current)).toBe(true);
      expect(await look(cache.inboxes(current), 1)).toBeUndefined();
    });

    it.each([["SET", "text"], ["RPUSH", "\u00c1"], ["DEL"]])(
      "is assumed when the marks are damaged by %s",
      async (command, ...value) => {
        const { server, cache, epoch, inboxes } = await warmServer();
        await server.call("DEL", marksKey(epoch.database, 0));
        await server.call(command, marksKey(epoch.database, 0), ...value);
        await expectDistrusted(inboxes, 1);
        expect(await cache.holds(await nextEpoch(cache, epoch))).toBe(true);
      },
    );

    it("is told by marks that stay small, however many passes are settled or given up", async () => {
      const { server, cache, epoch, inboxes } = await warmServer();
      for (const index of range(0, 700)) {
        await pushTo(inboxes.pass(), [2], [id(index)]);
        await settledPush(inboxes, epoch, [2], [id(index)]);
      }
      expect([epoch.marks.length, await cache.holds(epoch)]).toEqual([1, true]);
      expect(await server.call("MEMORY", "USAGE", marksKey(epoch.database, 0))).toBeLessThan(5_000);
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
    await expect(cache.check()).rejects.toThrow(/ECONNREFUSED/);
    await expectAllRefused(cache.inboxes({ database: "0".repeat(16), id: "0".repeat(16), marks: [] }), 1);
    await server.start();
    await waitUntil("Redis", () => cache.check().then(() => true));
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
    await expectRefusedAtOnce(cache.check());
    server.resume();
    expect(await waitUntil("Redis", () => cache.holds(epoch))).toBe(true);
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
      cache.holds(epoch).then(
        () => false,
        (error) => /loading/.test(error.message),
      ),
    );
    await expectAllRefused(inboxes, 1);
    await server.call("CONFIG", "SET", "key-load-delay", 0);
    await restarted;
    expect((await waitUntil("Redis", () => look(inboxes, 1))).ids).toHaveLength(500);
  });

  it("is what a closed cache reports", async () => {
    const server = await forThisTest(startRedis());
    const { cache, inboxes } = await inboxesAt(server.url);
    await cache.close();
    await expectAllRefused(inboxes, 1);
    await waitUntil("the connection to close", async () => (await server.info("connected_clients")) === "1");
  });
});
