import fc from "fast-check";
import { expect, it } from "vitest";
import { BOTTOM, TOP } from "../../src/model/post-id.js";
import type { DumpChunk, FollowRange } from "../../src/ports/store.js";
import { account, added, BASE_ID, changed, commit, post, range, type Stores } from "./store-fixtures.js";

const SOURCES = 40;
const POSTS = 600;
const RUNS = { seed: 7, numRuns: 150 };

const someSources = fc.uniqueArray(fc.integer({ min: 1, max: SOURCES + 2 }), {
  maxLength: SOURCES,
  size: "max",
});
const someLimit = fc.oneof(fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 2 * POSTS }));

export function readContract(stores: Stores): void {
  /** Prolific and quiet authors, posts in several feeds, and backdated, imported and deleted posts. */
  async function seedEntries() {
    const posts = range(POSTS).map((at) => {
      const author = at % 3 === 0 ? 1 : 2 + ((at * at) % (SOURCES - 3));
      const feeds = at % 5 === 0 ? [SOURCES - 1, SOURCES] : [];
      return post(at % 4 === 0 ? -at : at, author, { feeds, arrival: at % 11 === 0 ? 0 : at });
    });
    const deleted = posts.filter((_, at) => at % 7 === 0);
    await commit(stores.store, { posts: added(posts) });
    await commit(stores.store, { posts: deleted.map((row) => changed(row, { json: null })) });
    return posts
      .filter((row) => !deleted.includes(row))
      .flatMap(({ id, arrival, author, feeds }) =>
        [author, ...feeds].map((source) => ({ source, id, arrival })),
      );
  }

  it("gives the newest live posts of some sources, complete from the floor up", async () => {
    const entries = await seedEntries();
    const someBound = fc.oneof(fc.constant(TOP), fc.bigInt(BASE_ID - BigInt(POSTS), BASE_ID + BigInt(POSTS)));
    const property = fc.asyncProperty(someSources, someBound, someLimit, async (sources, below, limit) => {
      const { ids, size, floor } = await stores.other.posts.newest(
        Uint32Array.from(sources).sort(),
        below,
        limit,
      );
      const matching = entries.filter(({ source, id }) => sources.includes(source) && id < below);
      const complete = matching.filter(({ id }) => id >= floor);
      expect(ids.slice(0, size)).toEqual(BigInt64Array.from(new Set(complete.map(({ id }) => id))).sort());
      expect(size).toBeLessThanOrEqual(limit);
      if (matching.length < limit) expect(floor).toBe(BOTTOM);
      else expect(complete.length).toBeGreaterThanOrEqual(limit);
    });
    await fc.assert(property, RUNS);
  });

  it("gives the earliest arrivals in a range of positions", async () => {
    const entries = await seedEntries();
    const position = fc.nat(POSTS + 5);
    const property = fc.asyncProperty(
      someSources,
      position,
      position,
      someLimit,
      async (sources, after, span, limit) => {
        const found = await stores.other.posts.arrivals(
          Uint32Array.from(sources).sort(),
          after,
          after + span,
          limit,
        );
        const matching = entries.filter(
          ({ source, arrival }) => sources.includes(source) && arrival > after && arrival <= after + span,
        );
        expect(found).toEqual(matching.slice(0, limit).map(({ id, arrival }) => [id, arrival]));
      },
    );
    await fc.assert(property, RUNS);
  });

  it("finds posts by id and alias, deleted ones too", async () => {
    const { posts } = stores.other;
    const live = post(1, 1, { feeds: [2], type: "photo", arrival: 9, alias: "a" });
    const deleted = post(2, 2, { alias: "a", json: null });
    await commit(stores.store, { posts: added([live, deleted]) });
    expect(await posts.byId([live.id, live.id + 9n])).toEqual([
      { id: live.id, author: 1, feeds: [2], type: "photo", arrival: 9, json: "{}" },
    ]);
    expect(await posts.byId([deleted.id])).toMatchObject([{ json: null }]);
    expect(await posts.byId([])).toEqual([]);
    expect(await posts.idByAlias(2, "a")).toBe(deleted.id);
    expect(await posts.idByAlias(3, "a")).toBeUndefined();
    expect(await posts.newest(Uint32Array.of(2), TOP, 5)).toMatchObject({ size: 1 });
  });

  it("lists follows in both directions and orders, without remembered unfollows", async () => {
    const { accounts } = stores.other;
    const follows = [
      [5, 30, 1],
      [5, 4, 2],
      [5, 100, 3],
      [5, 7, 0],
      [4, 30, 4],
    ] as const;
    await commit(stores.store, {
      follows: added(follows.map(([follower, followee, since]) => ({ follower, followee, since }))),
    });
    const all: FollowRange = { after: 0, upTo: Number.MAX_SAFE_INTEGER, order: "latest", limit: 10 };
    expect(await accounts.follows(5, "following", all)).toEqual([
      [100, 3],
      [4, 2],
      [30, 1],
    ]);
    expect(await accounts.follows(5, "following", { ...all, after: 1, upTo: 2 })).toEqual([[4, 2]]);
    expect(await accounts.follows(30, "followers", { ...all, order: "earliest", limit: 1 })).toEqual([
      [5, 1],
    ]);
    expect(await accounts.follows(7, "followers", all)).toEqual([]);

    expect(await accounts.isFollowing(5, 30)).toBe(true);
    expect(await accounts.isFollowing(30, 5)).toBe(false);
    expect(await accounts.isFollowing(5, 7)).toBe(false);
    expect(await accounts.sources(5)).toEqual({ position: 1, sources: Uint32Array.of(4, 5, 30, 100) });
    expect(await accounts.sources(7)).toEqual({ position: 1, sources: Uint32Array.of(7) });
  });

  it("dumps one moment of the database while writes go on", async () => {
    const { store } = stores;
    const keys = range(2_100);
    const posts = keys.map((key) => post(key, key, key === 1 ? { alias: "a", json: null } : {}));
    await commit(store, {
      accounts: added([...keys.map((key) => account(key, { data: "{}" })), account(9_000)]),
      follows: added(
        keys.map((followee) => ({ follower: 9_000, followee, since: followee % 2 ? 0 : followee })),
      ),
      posts: added(posts),
    });
    const chunks: DumpChunk[] = [];
    for await (const chunk of store.dump()) {
      chunks.push(chunk);
      await commit(store, { posts: added([post(5_000 + chunks.length, 1)]) });
    }
    expect(chunks.flatMap((chunk) => ("accounts" in chunk ? chunk.accounts : []))).toEqual(
      keys.map((key) => ({ name: `user${key}`, data: "{}" })),
    );
    expect(chunks.flatMap((chunk) => ("follows" in chunk ? chunk.follows : []))).toEqual(
      keys
        .map((key) => ({ follower: "user9000", followee: `user${key}`, since: key % 2 ? 0 : key }))
        .sort((one, another) => one.since - another.since),
    );
    expect(chunks.flatMap((chunk) => ("posts" in chunk ? chunk.posts : []))).toEqual(
      posts.map(({ id, author, alias, json }) => ({ id, author: `user${author}`, alias, json })),
    );
  });

  it("frees the snapshot of a dump that is abandoned", async () => {
    await commit(stores.store, { accounts: added([account(1, { data: "{}" })]) });
    for (const _ of range(20)) {
      const chunks = stores.store.dump()[Symbol.asyncIterator]();
      expect((await chunks.next()).done).toBe(false);
      await chunks.return?.();
    }
  });
}
