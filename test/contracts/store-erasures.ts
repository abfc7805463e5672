import { expect, it } from "vitest";
import { hashName } from "../../src/model/erased-name.js";
import { LINK } from "../../src/model/relations.js";
import {
  AWKWARD_TEXT,
  account,
  added,
  changed,
  commit,
  expectSameRows,
  idAt,
  link,
  post,
  range,
  reaction,
  removed,
  type Stores,
} from "./store-fixtures.js";

export function erasureContract(stores: Stores): void {
  const erasure = (key: number, name: string, position: number) => ({
    account: key,
    name,
    position,
    purged: false,
  });

  it("frees a name for a new account in the commit that erases it, again and again", async () => {
    const named = (key: number) => account(key, { name: "ann" });
    await commit(stores.store, { accounts: added([named(1)]) });
    for (const key of [1, 2]) {
      await commit(stores.store, {
        accounts: [...added([named(key + 1)]), changed(named(key), { name: `gone${key}`, erased: true })],
        erasures: [erasure(key, "ann", key)],
      });
    }
    expect(await stores.other.accounts.byName(["ann"])).toEqual([named(3)]);
    expect(await stores.other.accounts.byKey([1])).toMatchObject([{ name: "gone1", erased: true }]);
  });

  it("lists erasures until they are forgotten", async () => {
    const { erasures } = stores.other;
    const [earlier, later] = [erasure(9, "ann", 3), erasure(2, "caf\u00e9", 2 ** 40)];
    await commit(stores.store, { erasures: [later, earlier] });
    expect(await erasures.list({ purged: false, limit: 1 })).toEqual([earlier]);
    await stores.store.erasures.markPurged([9]);
    expect(await erasures.list()).toEqual([{ ...earlier, purged: true }, later]);
    expect(await erasures.list({ purged: false })).toEqual([later]);
    expect(await erasures.byAccount([2, 5])).toEqual([later]);
    const forget = (upTo: number) => stores.store.erasures.forget(upTo, 10);
    expect([await forget(2), await forget(2 ** 40), await forget(2 ** 40)]).toEqual([false, true, false]);
    expect(await erasures.list()).toEqual([later]);
  });

  it("knows when each name was last erased", async () => {
    const { store, other } = stores;
    const erased = (name: string, timeMs: number) => ({ hash: hashName(name), timeMs, private: timeMs > 2 });
    const among = (names: string[], hashes: string[]) =>
      other.write((transaction) => transaction.erasedNames(names, hashes));
    const many = [...AWKWARD_TEXT, ...range(100).map(String)];
    expect(await among(many, [])).toEqual([]);
    const [ann, cafe] = [erased("ann", 2 ** 42), erased("caf\u00e9", 2)];
    await commit(store, { erasedNames: [erased("ann", 1), cafe] });
    await commit(store, { erasedNames: [ann] });
    expectSameRows(await among(many, []), [ann, cafe]);
    expect(await among(["Ann"], [cafe.hash])).toEqual([cafe]);
    expect(await other.erasures.timesOf(["Ann", "ann"])).toEqual([undefined, ann.timeMs]);
  });

  it("finds all that an account has left, undone and deleted things too, until it is gone", async () => {
    const { store, other } = stores;
    const links = [link(5, 6, 1), link(6, 5, 0), link(5, 7, 2, LINK.block), link(7, 5, 2, LINK.blockedBy)];
    const reactions = [reaction(5, 9, "like", 3), reaction(5, 9, "love", 0)];
    const own = [
      post(1, 5),
      post(2, 5, { alias: "live" }),
      post(3, 5, { alias: "deleted", json: null }),
      post(5, 5, { type: "photo", json: null }),
    ];
    const carried = post(4, 6, { feeds: [5, 7] });
    await commit(store, {
      links: added([...links, link(6, 7, 4)]),
      mentions: [
        [5, idAt(4)],
        [5, idAt(9)],
        [6, idAt(9)],
      ],
      reactions: added([...reactions, reaction(6, 1, "like", 5)]),
      posts: added([...own, carried, post(9, 6, { alias: "live" })]),
    });
    const remainsOf = async (key: number, limit: number) =>
      (await other.erasures.remains([key], limit)).get(key) ?? expect.unreachable();
    const remains = await remainsOf(5, 10);
    expect(await other.erasures.remains([8, 5, 7], 10)).toEqual(
      new Map([
        [5, remains],
        [7, await remainsOf(7, 10)],
      ]),
    );
    expectSameRows(remains.links, links);
    expectSameRows(remains.mentions, [idAt(4), idAt(9)]);
    expectSameRows(remains.reactions, reactions);
    expectSameRows(
      remains.posts,
      [...own, carried].map(({ id }) => id),
    );
    expect(
      Object.values(await remainsOf(5, 1))
        .map(({ length }) => length)
        .sort(),
    ).toEqual([1, 1, 2, 3]);

    await commit(store, {
      links: removed(links),
      reactions: removed(reactions),
      posts: [
        ...own.map((row) => changed(row, { json: null, alias: null, type: null })),
        changed(carried, { feeds: [7] }),
      ],
    });
    await store.erasures.dropMentions([[5, idAt(9)]]);
    expect(await remainsOf(5, 10)).toEqual({
      links: [],
      posts: [],
      reactions: [],
      mentions: [idAt(4)],
    });
    expect((await remainsOf(6, 10)).mentions).toEqual([idAt(9)]);
    expect(await remainsOf(7, 10)).toEqual({
      links: [link(6, 7, 4)],
      posts: [carried.id],
      mentions: [],
      reactions: [],
    });
  });
}
