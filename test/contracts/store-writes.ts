import { inspect } from "node:util";
import { expect, it } from "vitest";
import { firstIdAt, MAX_TIME_MS, TOP } from "../../src/model/post-id.js";
import { LINK } from "../../src/model/relations.js";
import type { TallyRow } from "../../src/ports/rows.js";
import {
  ALL,
  AWKWARD_TEXT,
  account,
  added,
  changed,
  commit,
  expectSameRows,
  gate,
  link,
  note,
  post,
  range,
  reaction,
  removed,
  type Stores,
  save,
  under,
} from "./store-fixtures.js";

export function writeContract(stores: Stores): void {
  it("gives the next writer, in any process, the head and rows that were saved", async () => {
    const ann = account(1, {
      followers: 2,
      following: 3,
      posts: 4,
      data: '{"a":1}',
      private: true,
      pin: "pull",
    });
    const first = post(1, 1, {
      feeds: [2, 3],
      type: "photo",
      arrival: 1,
      changed: 2 ** 41,
      alias: "x",
      digest: "d",
      visibility: "feeds",
      ...under(post(0, 2, { feeds: [4] }), "quote", 2 ** 42),
    });
    const links = [link(1, 2, 2 ** 40), link(1, 2, 0, LINK.mute)];
    const timeMs = 1_900_000_000_000;
    await commit(stores.store, {
      accounts: added([ann]),
      posts: added([first]),
      links: added(links),
      threshold: 0,
      timeMs,
    });

    await stores.other.write(async (transaction) => {
      expect(transaction.head).toEqual({
        position: 1,
        lastAccount: 1,
        timeMs,
        threshold: 0,
        defaultPrivate: false,
      });
      expect(await transaction.accountsByName(["user1", "nobody"])).toEqual([ann]);
      expect(await transaction.accountsByKey([1, 9])).toEqual([ann]);
      expect(await transaction.postsById([first.id, first.id + 1n])).toEqual([first]);
      expect(
        await transaction.postsByAlias([
          [1, "x"],
          [2, "x"],
          [1, "y"],
        ]),
      ).toEqual([first]);
      expectSameRows(
        await transaction.links([
          [1, 2],
          [2, 1],
        ]),
        links,
      );
    });
  });

  it("finds the few links and ids that exist among a great many that it is asked for", async () => {
    const links = [link(2, 7, 5), link(3, 9, 0, LINK.mute)];
    const ids = [firstIdAt(1_100) + 3n, firstIdAt(1_200), firstIdAt(1_300) + 1n];
    const posts = [firstIdAt(1_100), firstIdAt(2_000), ...ids].map((id) => post(0, 1, { id }));
    await commit(stores.store, { links: added(links), posts: added(posts) });

    await stores.other.write(async (transaction) => {
      const pairs = range(500).flatMap((target) =>
        [1, 2, 3].map((actor): [number, number] => [actor, target]),
      );
      expectSameRows(await transaction.links(pairs), links);
      const timesFrom = (firstMs: number) => Array.from({ length: 201 }, (_, at) => firstMs + at);
      expectSameRows(await transaction.lastIds(timesFrom(1_100).reverse()), ids);
      expect(await transaction.lastIds(timesFrom(1_301))).toEqual([]);
    });
  });

  it("answers empty questions, asked all at once", async () => {
    const answers = await stores.store.write((transaction) =>
      Promise.all([
        transaction.accountsByName([]),
        transaction.accountsByKey([]),
        transaction.postsById([]),
        transaction.postsByAlias([]),
        transaction.links([]),
        transaction.erasedNames([], []),
        transaction.reactions([]),
        transaction.tallies([]),
        transaction.lastIds([]),
      ]),
    );
    expect(answers).toEqual(Array(9).fill([]));
  });

  it("updates only the rows that changed, and keeps a deleted post's id and alias", async () => {
    const [ann, bob] = [account(1, { data: "{}" }), account(2)];
    const [edited, deleted, kept] = [post(1, 1), post(2, 1, { alias: "gone" }), post(3, 1)];
    const [ended, lasting] = [link(1, 2, 1), link(1, 3, 2)];
    await commit(stores.store, {
      accounts: added([ann, bob]),
      posts: added([edited, deleted, kept]),
      links: added([ended, lasting]),
    });
    const accounts = [changed(ann, { followers: 7, data: "null" })];
    const posts = [changed(edited, { json: '{"text":"new"}' }), changed(deleted, { json: null })];
    await commit(stores.store, { accounts, posts, links: [changed(ended, { since: 0 })] });

    await stores.other.write(async (transaction) => {
      expectSameRows(await transaction.accountsByKey([1, 2]), [accounts[0]?.after, bob]);
      expectSameRows(await transaction.postsById([edited.id, deleted.id, kept.id]), [
        ...posts.map(({ after }) => after),
        kept,
      ]);
      expect(await transaction.postsByAlias([[1, "gone"]])).toEqual([posts[1]?.after]);
      expectSameRows(
        await transaction.links([
          [1, 2],
          [1, 3],
        ]),
        [{ ...ended, since: 0 }, lasting],
      );
    });
  });

  it("saves a change to any one field of an account", async () => {
    let row = account(1);
    await commit(stores.store, { accounts: added([row]) });
    const edits = [
      { posts: 1 },
      { following: 2 },
      { data: "1" },
      { private: true },
      { privateSet: true },
      { changed: 2 ** 40 },
      { pin: "push" },
      { pin: null },
      { name: "gone", erased: true },
    ] as const;
    for (const edit of edits) {
      await commit(stores.store, { accounts: [changed(row, edit)] });
      row = { ...row, ...edit };
      expect(await stores.other.accounts.byKey([1])).toEqual([row]);
    }
  });

  it.each([2, 1_000])("adds, changes and removes %i links, reactions and tallies at once", async (count) => {
    const [keys, doomed] = [range(2 * count), count];
    const links = keys.map((key) => link(1, 1 + (key >> 1), key, key % 2 ? LINK.follow : LINK.request));
    const reactions = keys.map((key) => reaction(1, key >> 1, key % 2 ? "like" : "👍", key));
    const tallies = keys.map((key) => ({ post: post(key, 1).id, replies: key, reposts: 0, reactions: [] }));
    await commit(stores.store, { links: added(links), reactions: added(reactions), tallies: added(tallies) });

    const revise = <Row>(rows: Row[], fields: Partial<NoInfer<Row>>) => [
      ...removed(rows.slice(0, doomed)),
      ...rows.slice(doomed).map((row) => changed(row, fields)),
    ];
    const delta = {
      links: revise(links, { since: 0 }),
      reactions: revise(reactions, { since: 2 ** 40 }),
      tallies: revise<TallyRow>(tallies, { reactions: [["__proto__", 2]] }),
    };
    await commit(stores.store, delta);
    await stores.other.write(async (transaction) => {
      const found = {
        links: await transaction.links(range(count + 1).map((target) => [1, target])),
        reactions: await transaction.reactions(reactions.map(({ post, kind }) => [1, post, kind])),
        tallies: await transaction.tallies(tallies.map(({ post }) => post)),
      };
      for (const table of ["links", "reactions", "tallies"] as const) {
        expect(found[table]).toHaveLength(count);
        const asText = (row: unknown) => inspect(row, { sorted: true, depth: 3 });
        expect(found[table].map(asText).sort()).toEqual(
          delta[table]
            .slice(doomed)
            .map(({ after }) => asText(after))
            .sort(),
        );
      }
    });
  });

  it("shows nothing before the commit, and keeps nothing if the work rejects", async () => {
    const { store, other } = stores;
    const before = await store.log.head();
    const failure = new Error("second thoughts");
    const writing = store.write(async (transaction) => {
      await save(transaction, { accounts: added([account(1)]) });
      for (const reader of [store, other]) {
        expect(await reader.accounts.byKey([1])).toEqual([]);
        expect(await reader.log.head()).toEqual(before);
      }
      throw failure;
    });
    await expect(writing).rejects.toBe(failure);
    expect(await store.accounts.byKey([1])).toEqual([]);
    expect(await commit(store)).toMatchObject([{ position: 1 }]);
  });

  it.each([1, 500])(
    "keeps none of %i posts if the database refuses one, and names no text",
    async (count) => {
      const { store } = stores;
      await commit(store, { posts: added([post(count, 1)]) });
      const posts = added(range(count).map((at) => post(at, 1, { json: '"private words"' })));
      const error = await commit(store, { accounts: added([account(1)]), posts }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(Error);
      expect(error.code).not.toBe("unavailable");
      expect(error.message).not.toContain("private words");
      expect(await store.accounts.byKey([1])).toEqual([]);
      expect(await commit(store)).toMatchObject([{ position: 2 }]);
    },
  );

  it("lets one writer in at a time, over all processes", async () => {
    const { store, other } = stores;
    await commit(store, { accounts: added([account(1)]) });
    await Promise.all(
      range(30).map((at) =>
        (at % 2 ? store : other).write(async (transaction) => {
          const rows = await transaction.accountsByKey([1]);
          await save(transaction, { accounts: rows.map((row) => changed(row, { posts: row.posts + 1 })) });
        }),
      ),
    );
    expect(await store.accounts.byKey([1])).toMatchObject([{ posts: 30 }]);
    expect(await store.log.head()).toMatchObject({ position: 31 });
  });

  it("skips neither of two writers when the later one is ready to commit first", async () => {
    const { store, other } = stores;
    let mark = await other.log.head();
    const seen: unknown[] = [];
    const consume = async () => {
      for (const next of (await other.log.after(mark, 10)) ?? expect.unreachable()) {
        seen.push(...next.changes);
        mark = next;
      }
    };
    const [saved, mayCommit] = [gate(), gate()];
    const slow = store.write(async (transaction) => {
      const changes = await save(transaction, { bodies: [note("slow")] });
      saved.open();
      await mayCommit.opened;
      return changes;
    });
    await saved.opened;
    const quick = commit(other, { bodies: [note("quick")] });
    // A store that let the quick writer overtake would move the consumer past the slow one here.
    for (const _ of range(50)) {
      await consume();
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    mayCommit.open();
    const written = (await Promise.all([slow, quick])).flat();
    await consume();
    expect(seen).toEqual(written);
  });

  it("keeps ids exact up to the highest, and finds the last of each millisecond", async () => {
    const timeMs = Date.UTC(2030, 0, 1);
    const ids = [
      0n,
      2n ** 53n + 1n,
      firstIdAt(timeMs) + 1n,
      firstIdAt(timeMs + 1) - 1n,
      firstIdAt(timeMs + 1),
      TOP - 1n,
    ];
    const posts = ids.map((id) => post(0, 1, { id }));
    await commit(stores.store, { posts: added(posts) });
    await commit(stores.store, { posts: posts.slice(3, 4).map((row) => changed(row, { json: null })) });

    const live = await stores.store.posts.newest(Uint32Array.of(1), TOP, 10);
    expect([...live.ids.subarray(0, live.size)]).toEqual(ids.toSpliced(3, 1));
    const last = await stores.store.write((transaction) => transaction.lastIds([0, 5, timeMs, MAX_TIME_MS]));
    expectSameRows(last, [0n, ids[3], TOP - 1n]);
  });

  it.each([0, 1_000])("keeps awkward text as it is, among %i other rows", async (padding) => {
    const { store } = stores;
    const accounts = AWKWARD_TEXT.map((name, at) =>
      account(at + 1, { name, data: JSON.stringify(`${name}\0`) }),
    );
    const posts = AWKWARD_TEXT.map((text, at) =>
      post(-at, 1, { alias: text, type: text, json: JSON.stringify({ text }, null, "\t") }),
    );
    const reactions = AWKWARD_TEXT.map((kind, at) => reaction(1, 0, kind, at + 1));
    const changes = await commit(store, {
      accounts: added([...accounts, ...range(padding).map((at) => account(100 + at))]),
      posts: added([...posts, ...range(padding).map((at) => post(at, 2))]),
      reactions: added([...reactions, ...range(padding).map((at) => reaction(2, at, "like", at))]),
      bodies: AWKWARD_TEXT.map(note),
    });
    expect((await store.log.since(0, 1)).commits).toMatchObject([{ changes }]);
    expectSameRows(await store.accounts.byName(AWKWARD_TEXT), accounts);
    for (const row of accounts) expect(await store.accounts.byName([row.name])).toEqual([row]);
    for (const { id, alias } of posts) expect(await store.posts.idByAlias(1, alias as string)).toBe(id);

    for (const row of reactions) expect(await store.reactions.toPost(row.post, row.kind, ALL)).toEqual([row]);
    await commit(store, { reactions: removed(reactions.slice(1)) });
    expect(await store.reactions.byAccount(1, 100)).toEqual(reactions.slice(0, 1));

    const edits = posts.map((row) => changed(row, { json: JSON.stringify([row.alias, "\0\ud800"]) }));
    const byAlias = () =>
      store.write((transaction) => transaction.postsByAlias(AWKWARD_TEXT.map((text) => [1, text])));
    expectSameRows(await byAlias(), posts);
    await commit(store, { posts: edits });
    expectSameRows(
      await byAlias(),
      edits.map(({ after }) => after),
    );
  });
}
