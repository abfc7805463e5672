import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { keyNamer } from "../../src/backends/redis/keys.js";
import { REWRITE } from "../../src/backends/redis/scripts.js";
import { Server } from "../../src/backends/redis/server.js";
import { Stopwatch } from "../../src/model/stopwatch.js";
import { build, id, idsOf, look, newEpoch, pushTo, range, stateOf } from "../support/inboxes.js";
import { cacheAt, inboxesAt } from "../support/redis-cache.js";
import { describeWith } from "../support/servers/available.js";
import { waitUntil } from "../support/servers/process.js";
import { type RedisServer, redisServer, startRedis } from "../support/servers/redis.js";

describeWith([redisServer], "a Redis key", () => {
  let server: RedisServer;
  beforeAll(async () => {
    server = await startRedis();
  });
  afterAll(() => server.stop());

  it("loses nothing of a burst that a process with a smaller inbox size pushed", async () => {
    const { epoch, inboxes } = await inboxesAt(server.url);
    const smaller = cacheAt(server.url, undefined, 1).inboxes(epoch);
    await build(inboxes, [1], stateOf([id(0)]));
    await pushTo(smaller, [1], [1, 2, 3, 4].map(id));
    expect(await idsOf(inboxes, [1])).toEqual([[0, 1, 2, 3, 4].map(id)]);
  });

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

  it("is charged to the call that reads it, if it holds many relations", async () => {
    const { inboxes } = await inboxesAt(server.url);
    await build(inboxes, [1], stateOf([]));
    await build(inboxes, [2], stateOf([], { sources: range(0, 100_000) }));
    const charge = vi.fn();
    Stopwatch.beginning = { charge };
    const reads = [inboxes.read(1, 32), inboxes.read(2, 32)];
    Stopwatch.beginning = undefined;
    await Promise.all(reads);
    expect(charge.mock.calls).toEqual([[expect.closeTo(2)]]);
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
