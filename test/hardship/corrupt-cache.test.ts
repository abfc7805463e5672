import { expect, it, onTestFinished } from "vitest";
import { Layout } from "../../src/backends/redis/layout.js";
import { openFanline } from "../../src/index.js";
import { firstIdAt } from "../../src/model/post-id.js";
import { stateOf } from "../support/inboxes.js";
import { forThisTest } from "../support/redis-cache.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { waitUntil } from "../support/servers/process.js";
import { redisServer, startRedis } from "../support/servers/redis.js";

it("no flipped bit of a stored inbox reads as another inbox", () => {
  const layout = new Layout("0123456789abcdef");
  const ids = Array.from({ length: 75 }, (_, at) => firstIdAt(1.7e12 + at * 977));
  const notes = [layout.note(ids.slice(70, 71)), layout.note(ids.slice(71))];
  const bytes = Buffer.concat([...layout.pack(stateOf(ids.slice(0, 70))), ...notes]);
  const sound = layout.unpack(bytes, true, 800);
  expect([...sound.inbox.ids]).toEqual(ids);
  for (let bit = 0; bit < bytes.length * 8; bit++) {
    const damaged = Buffer.from(bytes);
    damaged[bit >> 3] ^= 1 << (bit & 7);
    expect(layout.unpack(damaged, true, 800) ?? sound, `bit ${bit}`).toEqual(sound);
  }
});

describeWith([postgresServer, redisServer], "a corrupt value in Redis", () => {
  it("changes no page, and is replaced", async () => {
    const [postgres, redis] = await Promise.all([forThisTest(startPostgres()), forThisTest(startRedis())]);
    const feeds = await openFanline({ databaseUrl: postgres.url, redisUrl: redis.url });
    onTestFinished(() => feeds.close());
    const settled = () => waitUntil("fan-out", async () => (await feeds.stats()).unsettled === 0);
    const texts = async () => (await feeds.timeline("ada")).items.map(({ text }) => text);
    await feeds.follow("ada", "bob");
    await settled();
    await texts();
    await feeds.post({ author: "bob", text: "pushed" });
    await settled();

    const [key] = await redis.call<string[]>("KEYS", "fanline:*[0-9]");
    await redis.session(async (client) => {
      expect(await client.llen(key)).toBe(3);
      const note = await client.lindexBuffer(key, -1);
      note[note.length - 1] ^= 1;
      await client.lset(key, -1, note);
    });
    const { rebuilds } = await feeds.stats();
    expect([await texts(), await texts()]).toEqual([["pushed"], ["pushed"]]);
    expect((await feeds.stats()).rebuilds).toBe(rebuilds + 1);
  });
});
