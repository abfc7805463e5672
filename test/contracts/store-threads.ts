import { expect, it } from "vitest";
import { BOTTOM, TOP } from "../../src/model/post-id.js";
import {
  ALL,
  added,
  changed,
  commit,
  expectSameRows,
  idAt,
  post,
  reaction,
  type Stores,
  under,
} from "./store-fixtures.js";

export function threadContract(stores: Stores): void {
  /** Two posts, and what hangs from them. The replies at -1 and 5 are backdated and imported, and 6 and 9 deleted. */
  async function seedThreads(): Promise<void> {
    const [root, other] = [post(1, 1), post(2, 1)];
    const first = post(3, 2, { arrival: 3, ...under(root, "reply", 3) });
    const doomed = [
      post(6, 2, { arrival: 6, ...under(root, "reply", 6) }),
      post(9, 4, under(root, "repost", 9)),
    ];
    const rest = [
      post(-1, 3, { arrival: 4, ...under(root, "reply", 4) }),
      post(5, 2, under(root, "reply", 5)),
      post(7, 2, { arrival: 7, ...under(root, "repost", 7) }),
      post(8, 3, { arrival: 8, ...under(root, "quote", 8) }),
      post(10, 2, { arrival: 10, ...under(first, "reply", 10) }),
      post(11, 2, { arrival: 11, ...under(other, "repost", 11) }),
    ];
    await commit(stores.store, { posts: added([root, other, first, ...doomed, ...rest]) });
    await commit(stores.store, { posts: doomed.map((row) => changed(row, { json: null })) });
  }

  it("gives a post's live, direct replies by id and by arrival", async () => {
    await seedThreads();
    const { posts } = stores.other;
    const newest = async (parent: number, below: bigint, limit: number) => {
      const { ids, size, floor } = await posts.newestReplies(idAt(parent), below, limit);
      return [[...ids.subarray(0, size)], floor];
    };
    expect(await newest(1, TOP, 10)).toEqual([[-1, 3, 5].map(idAt), BOTTOM]);
    expect(await newest(1, TOP, 2)).toEqual([[3, 5].map(idAt), idAt(3)]);
    expect(await newest(1, idAt(3), 2)).toEqual([[idAt(-1)], BOTTOM]);
    expect(await newest(2, TOP, 10)).toEqual([[], BOTTOM]);

    expect(await posts.replyArrivals(idAt(1), 0, 100, 10)).toEqual([
      [idAt(3), 3],
      [idAt(-1), 4],
    ]);
    expect(await posts.replyArrivals(idAt(1), 0, 100, 1)).toEqual([[idAt(3), 3]]);
    expect(await posts.replyArrivals(idAt(1), 3, 4, 10)).toEqual([[idAt(-1), 4]]);
    expect(await posts.replyArrivals(idAt(1), 0, 2, 10)).toEqual([]);
  });

  it("finds the live reposts and quotes of some posts", async () => {
    await seedThreads();
    const { posts } = stores.other;
    const requote = post(0, 4, { feeds: [2, 3], ...under(post(8, 3), "quote", 12) });
    await commit(stores.store, { posts: added([requote]) });
    const ids = async (parents: number[], after: number, limit: number) =>
      (await posts.reposts(parents.map(idAt), after, limit)).map(({ id }) => id);
    expect(await ids([8, 3, 2, 1], 0, 10)).toEqual([7, 8, 11, 0].map(idAt));
    expect(await ids([1, 2], 0, 2)).toEqual([7, 8].map(idAt));
    expect(await ids([], 0, 10)).toEqual([]);
    expect(await posts.reposts([1, 8].map(idAt), 7, 10)).toEqual([
      { id: idAt(8), parent: idAt(1), order: 8, author: 3, feeds: [], reposted: true },
      { id: idAt(0), parent: idAt(8), order: 12, author: 4, feeds: [2, 3], reposted: false },
    ]);
    expectSameRows(await posts.reposted([1, 2, 3, 7, 8, 99].map(idAt)), [1, 2, 8].map(idAt));
  });

  it("lists reactions by post, kind and account, without those that were undone", async () => {
    const { reactions } = stores.other;
    const rows = [
      reaction(5, 1, "like", 1),
      reaction(6, 1, "love", 2),
      reaction(4, 1, "like", 3),
      reaction(5, 2, "like", 4),
    ];
    const [first, loved, third, elsewhere] = rows;
    await commit(stores.store, {
      reactions: added([...rows, reaction(5, 1, "love", 0), reaction(5, 3, "like", 0)]),
    });
    expect(await reactions.toPost(idAt(1), undefined, ALL)).toEqual([third, loved, first]);
    expect(await reactions.toPost(idAt(1), "like", { ...ALL, order: "earliest" })).toEqual([first, third]);
    expect(await reactions.toPost(idAt(1), undefined, { ...ALL, after: 1, upTo: 2 })).toEqual([loved]);
    expect(await reactions.toPost(idAt(1), "like", { ...ALL, limit: 1 })).toEqual([third]);
    expect(await reactions.toPost(idAt(3), undefined, ALL)).toEqual([]);

    expect(await reactions.byAccount(5, 10)).toEqual([elsewhere, first]);
    expect(await reactions.byAccount(5, 1)).toEqual([elsewhere]);
    expectSameRows(
      await reactions.byAccountTo([
        [5, idAt(1)],
        [6, idAt(1)],
        [6, idAt(2)],
        [5, idAt(3)],
      ]),
      [first, loved],
    );
    expect(await reactions.byAccountTo([])).toEqual([]);
  });

  it("gives the tallies of the posts that have one", async () => {
    const tally = { post: idAt(1), replies: 2, reposts: 3, reactions: [["like", 4]] as [string, number][] };
    await commit(stores.store, { tallies: added([tally]) });
    expect(await stores.other.reactions.tallies([idAt(1), idAt(2)])).toEqual([tally]);
    expect(await stores.other.reactions.tallies([])).toEqual([]);
  });
}
