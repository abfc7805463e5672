import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { tokenSigner, tokenVerifier } from "../../src/auth/tokens.js";
import { MemoryInboxes } from "../../src/backends/memory/inboxes.js";
import { openStore } from "../../src/backends/open.js";
import { nameErasuresIn, profilesIn, relationsIn } from "../../src/engine/core/caches/account-caches.js";
import { AccountKeys } from "../../src/engine/core/caches/account-keys.js";
import { Generations } from "../../src/engine/core/caches/generations.js";
import { postsIn } from "../../src/engine/core/caches/post-caches.js";
import { PostTable } from "../../src/engine/core/caches/post-table.js";
import { newCounters } from "../../src/engine/core/counters.js";
import { View } from "../../src/engine/core/log/view.js";
import { FollowerLists } from "../../src/engine/delivery/fanout/follower-lists.js";
import { ReadAhead } from "../../src/engine/delivery/inboxes/read-ahead.js";
import { Router } from "../../src/engine/delivery/routing/router.js";
import { History } from "../../src/engine/features/live/history.js";
import { unreadGroupsIn, unreadKey } from "../../src/engine/features/notifications/unread-groups.js";
import {
  olderReactionsIn,
  reactionKey,
  recentReactionsIn,
  talliesIn,
} from "../../src/engine/features/reactions/caches.js";
import { openEngine } from "../../src/library/open-engine.js";
import { hashOf } from "../../src/model/post-id.js";
import { SILENT } from "../../src/ports/logger.js";
import type { NotificationStore } from "../../src/ports/notification-store.js";
import type { Store } from "../../src/ports/store.js";
import { cacheBudgets } from "../../src/settings/budgets.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { feedsOf } from "../support/calls.js";
import { tempFolder } from "../support/servers/process.js";

const MB = 2 ** 20;
const settingsOf = (options) => resolveSettings(options, {});

describe("the budgets", () => {
  it.each([
    [{}, 256, 128],
    [{ databaseUrl: "postgres://db", redisUrl: "redis://cache" }, 0, 192],
    [{ cacheMemory: "100MB", inboxMemory: "60MB" }, 60, 10],
    [{ cacheMemory: "100MB", postCacheMemory: "20MB" }, 32, 20],
  ])("divide the whole, given %j", (options, inboxes, posts) => {
    const settings = settingsOf(options);
    const budgets = cacheBudgets(settings);
    expect(budgets).toMatchObject({ inboxes: inboxes * MB, posts: posts * MB });
    expect(Object.values(budgets).reduce((sum, bytes) => sum + bytes) / settings.cacheMemory).toBeCloseTo(
      1,
      5,
    );
  });

  it("refuse parts that are larger than the whole", () => {
    expect(() => settingsOf({ inboxMemory: "1GB" })).toThrow(/parts of FANLINE_CACHE_MEMORY/);
  });
});

setFlagsFromString("--expose-gc");
// Or code that has not run for a while would be freed too.
setFlagsFromString("--no-flush-bytecode");
const collectGarbage = runInNewContext("gc");

/** Collects until that frees no more, since buffers, finalizers and what earlier tests left take several rounds. */
async function bytesInUse(): Promise<number> {
  let bytes = Infinity;
  for (let round = 0, calm = 0; round < 20 && calm < 2; round++) {
    await setImmediate();
    collectGarbage();
    const { heapUsed, external } = process.memoryUsage();
    calm = bytes - heapUsed - external < 8_192 ? calm + 1 : 0;
    bytes = heapUsed + external;
  }
  return bytes;
}

/** What is freed when the thing is let go, which leaves out the code that was compiled to make it. */
async function bytesHeldBy(make: () => unknown): Promise<number> {
  const held = await Promise.all([make()]);
  const before = await bytesInUse();
  held.pop();
  return before - (await bytesInUse());
}

describe("a cache that has been offered more than its budget", () => {
  const BUDGET = MB;
  const keys = Array.from({ length: 12_000 }, (_, at) => at + 1);
  const nameOf = (key: number) => `account-${key}`;
  const [posts, replies] = [[] as bigint[], [] as bigint[]];
  let store: Store;
  let notificationStore: NotificationStore;

  beforeAll(async () => {
    const settings = settingsOf({ dataDir: tempFolder("memory"), worker: false });
    const engine = await openEngine(settings, SILENT);
    const write = async (writes) =>
      (await feedsOf(engine).batch(writes)).flatMap(({ post }) => (post ? BigInt(post.id) : []));
    for (let start = 0; start < keys.length; start += 1_000) {
      const names = keys.slice(start, start + 1_000).map(nameOf);
      await write(names.map((follower, at) => ({ op: "follow", follower, followee: names.at(at - 1) })));
      if (start >= 5_000) continue;
      const post = (author: string) => ({ op: "post", author, text: "word ".repeat(20) });
      const ids = await write(names.map(post));
      posts.push(...ids);
      replies.push(...(await write(names.map((name, at) => ({ ...post(name), replyTo: `${ids[at]}` })))));
      await write(names.map((account, at) => ({ op: "react", post: `${ids[at]}`, kind: "like", account })));
    }
    await engine.close();
    ({ store, notificationStore } = await openStore(settings, SILENT));
  });
  afterAll(() => store.close());

  const CACHES = {
    posts: postsIn,
    relations: relationsIn,
    profiles: profilesIn,
    tallies: talliesIn,
    recentReactions: recentReactionsIn,
    olderReactions: olderReactionsIn,
    nameErasures: nameErasuresIn,
    unreadGroups: unreadGroupsIn,
  };

  /** Settings that give this cache the budget. */
  const giving = (cache: string) =>
    settingsOf({
      cacheMemory: Math.round((BUDGET * 96 * MB) / cacheBudgets(settingsOf({ cacheMemory: 96 * MB }))[cache]),
    });
  const views = [];
  const rows = (cache: string, wanted: () => unknown[]) => async () => {
    const view = await View.load({
      store,
      notificationStore,
      settings: giving(cache),
      counters: newCounters(),
    });
    const filled = CACHES[cache](view);
    await (filled.outlines ?? filled).getAll(structuredClone(wanted()));
    // Only this cache is to be weighed, so the rest of the view is kept alive without it.
    view.caches = view.caches.filter((other) => other !== filled);
    views.push(view);
    return filled;
  };

  const fillers = {
    posts: rows("posts", () => posts),
    replies: rows("posts", () => replies),
    relations: rows("relations", () => keys),
    profiles: rows("profiles", () => keys),
    tallies: rows("tallies", () => posts),
    "empty tallies": rows("tallies", () => replies),
    "recent reactions": rows("recentReactions", () => keys.slice(0, posts.length)),
    "older reactions": rows("olderReactions", () => posts.map((post, at) => reactionKey(at + 1, post))),
    "names' erasures": rows("nameErasures", () => keys),
    "unread groups": rows("unreadGroups", () =>
      keys
        .slice(0, 3_000)
        .map((key) => unreadKey(key, 0, { by: "id", after: 0, upTo: 2 ** 50, limit: 9 }, 1, 0)),
    ),
    async names() {
      const names = new AccountKeys(store.accounts, new Set(), BUDGET);
      for (const key of keys) await names.find(nameOf(key));
      return names;
    },
    async "follower lists that have changed"() {
      const lists = new FollowerLists(store.accounts, newCounters(), BUDGET);
      await lists.prefetch(keys.slice(0, 1_500).map((key) => ({ key, followers: 1 })));
      for (const key of keys) for (let fan = 0; fan < 50; fan++) lists.change(key, fan, true);
      return lists;
    },
    async inboxes() {
      const inboxes = new MemoryInboxes({ size: 800, ttlMs: 1, budgetBytes: BUDGET }, () => 0);
      const inbox = { ids: BigInt64Array.from(posts.slice(0, 20)), size: 20, floor: 0n };
      for (const key of keys)
        await (await inboxes.open(key)).fill({ builtAt: 1, sources: new Uint32Array(40), inbox });
      return inboxes;
    },
    "stretches that were read ahead"() {
      const readAhead = new ReadAhead(BUDGET);
      for (const key of keys) {
        const ids = { ids: BigInt64Array.from(posts.slice(0, 21)), size: 21, floor: BigInt(key) };
        readAhead.keep(key, { builtAt: 1, position: 1, below: BigInt(key), ids });
      }
      return readAhead;
    },
    "posting rates"() {
      const router = new Router({ settings: giving("postingRates") });
      for (const key of keys) router.sawPost({ key, followers: 1 }, Date.now());
      return router;
    },
    async "the history of live streams"() {
      const [start] = (await store.log.since(-1, 1)).commits;
      const history = new History(store.log, start, BUDGET);
      for (let upTo = 1_000; upTo <= 40_000; upTo += 1_000) await history.extend(upTo);
      for (let position = 0; position < history.position; position += 500) await history.after(position);
      return history;
    },
    "tokens that were cut from long headers"() {
      const secret = "s".repeat(32);
      const [sign, verify] = [tokenSigner(secret), tokenVerifier(secret, BUDGET)];
      for (const key of keys.slice(0, 3_000))
        verify(
          sign({ account: nameOf(key) })
            .padStart(2_000)
            .trim(),
        );
      return verify;
    },
    "names that were cut from long URLs"() {
      const names = new Generations(BUDGET, () => 100);
      for (const key of keys) names.set(`a-long-${nameOf(key)}`.padStart(2_000).trim(), key);
      return names;
    },
  };

  // One that drops its older half at a time may be only half full.
  it.each(Object.entries(fillers))("holds about that much: %s", async (_, fill) => {
    const share = (await bytesHeldBy(fill)) / BUDGET;
    expect(share).toBeGreaterThan(0.3);
    expect(share).toBeLessThan(1.25);
  });
});

it("never gives one post for another that shares its hash", () => {
  const table = new PostTable(100, () => 1);
  const first = 5n << 32n;
  const second = (6n << 32n) + BigInt((hashOf(first) ^ hashOf(6n << 32n)) >>> 0);
  expect(hashOf(second)).toBe(hashOf(first));
  table.set(first, { id: first });
  expect([table.get(first), table.get(second)]).toEqual([{ id: first }, undefined]);
});
