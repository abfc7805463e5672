import fc from "fast-check";
import { expect, it } from "vitest";
import { BOTTOM, TOP } from "../../src/model/post-id.js";
import { BLOCKED, LINK, MUTED } from "../../src/model/relations.js";
import type { DumpChunk } from "../../src/ports/store.js";
import {
  ALL,
  account,
  added,
  BASE_ID,
  changed,
  commit,
  expectSameRows,
  link,
  post,
  range,
  reaction,
  type Stores,
  under,
} from "./store-fixtures.js";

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
    const live = post(1, 1, {
      feeds: [2],
      type: "photo",
      arrival: 9,
      changed: 11,
      alias: "a",
      visibility: "followers",
      ...under(post(0, 4), "reply", 1),
    });
    const nameless = post(3, 3);
    const deleted = post(2, 2, { alias: "a", json: null });
    await commit(stores.store, { posts: added([live, deleted, nameless]) });
    const { alias, digest, ...shown } = live;
    expect(await posts.byId([live.id, live.id + 9n])).toEqual([shown]);
    expectSameRows(await posts.aliases([live.id, deleted.id, nameless.id, 0n]), [
      [live.id, "a"],
      [deleted.id, "a"],
    ]);
    expect(await posts.aliases([])).toEqual([]);
    expect(await posts.byId([deleted.id])).toMatchObject([{ json: null }]);
    expect(await posts.byId([])).toEqual([]);
    expect(await posts.idByAlias(2, "a")).toBe(deleted.id);
    expect(await posts.idByAlias(3, "a")).toBeUndefined();
    expect(await posts.newest(Uint32Array.of(2), TOP, 5)).toMatchObject({ size: 1 });
  });

  it("lists follows in both directions and orders, without remembered unfollows", async () => {
    const { accounts } = stores.other;
    const follows = [link(5, 30, 1), link(5, 4, 2), link(5, 100, 3), link(5, 7, 0), link(4, 30, 4)];
    await commit(stores.store, {
      links: added([...follows, link(5, 30, 5, LINK.mute), link(6, 30, 6, LINK.request)]),
    });
    const following = { kind: LINK.follow, direction: "out" } as const;
    const followers = { kind: LINK.follow, direction: "in" } as const;
    expect(await accounts.links(5, following, ALL)).toEqual([
      [100, 3],
      [4, 2],
      [30, 1],
    ]);
    expect(await accounts.links(5, following, { ...ALL, after: 1, upTo: 2 })).toEqual([[4, 2]]);
    expect(await accounts.links(30, followers, { ...ALL, order: "earliest", limit: 1 })).toEqual([[5, 1]]);
    expect(await accounts.links(7, followers, ALL)).toEqual([]);
    expect(await accounts.links(30, { kind: LINK.request, direction: "in" }, ALL)).toEqual([[6, 6]]);

    const kinds = (await accounts.linksTo(5, [30, 7])).map(({ kind, target }) => [target, kind]);
    expectSameRows(kinds, [
      [30, LINK.follow],
      [30, LINK.mute],
    ]);
    expect(await accounts.linksTo(30, [5])).toEqual([]);

    const lists = await accounts.followersOf([30, 7, 4, 99]);
    expectSameRows(
      lists.map(([key, list]) => [key, list.sort()]),
      [
        [30, Uint32Array.of(4, 5)],
        [4, Uint32Array.of(5)],
      ],
    );
    expect(await accounts.followersOf([])).toEqual([]);
  });

  it("gives a reader's follows, mutes and blocks as one array, up to the highest key", async () => {
    const { accounts } = stores.other;
    const last = MUTED - 1;
    const links = [
      ...[link(5, 30, 1), link(5, 4, 2), link(5, 7, 0), link(4, 5, 3), link(5, 8, 4, LINK.request)],
      ...[link(5, 30, 5, LINK.mute), link(5, last, 6, LINK.mute), link(5, 9, 0, LINK.block)],
      ...[link(5, last, 7, LINK.block), link(5, last, 8, LINK.blockedBy), link(5, 2, 9, LINK.blockedBy)],
    ];
    await commit(stores.store, { links: added(links) });
    expect(await accounts.sources(5)).toEqual({
      position: 1,
      sources: Uint32Array.of(4, 5, 30, MUTED + 30, MUTED + last, BLOCKED + 2, BLOCKED + last),
    });
    expect(await accounts.sources(7)).toEqual({ position: 1, sources: Uint32Array.of(7) });
  });

  it("dumps one moment of the database while writes go on", async () => {
    const { store } = stores;
    const keys = range(2_100);
    const accounts = [...keys.map((key) => account(key, { data: "{}" })), account(9_000, { erased: true })];
    const links = keys.map((target) => link(9_000, target, target % 2 ? 0 : 3_000 - target));
    const roots = keys.map((key) => post(key, key, key === 1 ? { alias: "a", json: null } : { feeds: [1] }));
    // Each reply is backdated to before the one that it answers.
    const replies = keys.map((key) => post(-key, 2, under(post(key === 1 ? 1 : 1 - key, 2), "reply", key)));
    const reactions = keys.map((key) => reaction(3, key >> 1, key % 2 ? "b" : "B", key % 3));
    await commit(store, {
      accounts: added(accounts),
      links: added(links),
      posts: added([...replies, ...roots]),
      reactions: added(reactions),
    });
    const chunks: DumpChunk[] = [];
    for await (const chunk of store.dump()) {
      chunks.push(chunk);
      await commit(store, { posts: added([post(5_000 + chunks.length, 1)]) });
    }
    const rowsOf = (table: string) => chunks.flatMap((chunk) => chunk[table] ?? []);
    expect(rowsOf("accounts")).toEqual(accounts);
    expect(rowsOf("links")).toEqual(links.toSorted((one, another) => one.since - another.since));
    expect(rowsOf("posts")).toEqual([...roots, ...replies]);
    expect(rowsOf("reactions")).toEqual(reactions);
    const unnamed = chunks.flatMap(({ names, ...chunk }) =>
      Object.values(chunk)
        .flat()
        .flatMap((row) =>
          "kind" in row
            ? "actor" in row
              ? [row.actor, row.target]
              : [row.account]
            : "author" in row
              ? [row.author, ...row.feeds]
              : [],
        )
        .filter((key) => names.get(key)?.name !== `user${key}`),
    );
    expect(unnamed).toEqual([]);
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
