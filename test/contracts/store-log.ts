import { expect, it } from "vitest";
import { commit, note, range, type Stores } from "./store-fixtures.js";

export function logContract(stores: Stores): void {
  it("gives the commits after a mark, in order and up to a limit", async () => {
    const { store, other } = stores;
    const start = await other.log.head();
    expect(start.position).toBe(0);
    expect(await other.log.after(start, 10)).toEqual([]);
    const first = await commit(store, { bodies: [note("a"), note("b")], timeMs: 5 });
    const second = await commit(store, { timeMs: 6 });

    const commits = (await other.log.after(start, 10)) ?? [];
    expect(commits).toMatchObject([
      { position: 2, timeMs: 5, changes: first },
      { position: 3, timeMs: 6, changes: second },
    ]);
    expect(await other.log.after(start, 1)).toEqual(commits.slice(0, 1));
    expect(await store.log.after(commits[0] ?? start, 10)).toEqual(commits.slice(1));
    expect(commits[1]).toMatchObject(await store.log.head());
  });

  it("does not know a mark from another history, or from the future", async () => {
    const { log } = stores.store;
    const start = await log.head();
    await commit(stores.store);
    const head = await log.head();
    expect(await log.after({ position: head.position, stamp: start.stamp }, 10)).toBeUndefined();
    expect(await log.after({ position: head.position + 1, stamp: head.stamp }, 10)).toBeUndefined();
  });

  it("finds the commits that hold changes past a position", async () => {
    const { store } = stores;
    for (const _ of range(3)) await commit(store, { bodies: [note("a"), note("b")] });
    const since = async (position: number, limit: number, upTo?: number) =>
      (await store.log.since(position, limit, upTo)).commits.map(({ changes }) =>
        changes.map((change) => change.position),
      );
    expect(await since(2, 10)).toEqual([
      [3, 4],
      [5, 6],
    ]);
    expect(await since(3, 1)).toEqual([[3, 4]]);
    expect(await since(6, 10)).toEqual([]);
    for (const upTo of [3, 4]) expect(await since(2, 10, upTo)).toEqual([[3, 4]]);
    expect(await since(4, 10, 9)).toEqual([[5, 6]]);
  });

  it("says that changes were lost only to a reader that is behind one that was trimmed", async () => {
    const { store, other } = stores;
    const lost = () =>
      Promise.all([-1, 0, 1, 2, 3, 4].map(async (at) => (await other.log.since(at, 1)).lost));
    await commit(store, { bodies: [note("a"), note("b")], timeMs: 10 });
    await commit(store, { timeMs: 20 });
    await commit(store, { timeMs: 30 });
    await store.log.trim(10);
    expect(await lost()).toEqual([false, false, false, false, false, false]);
    await store.log.trim(20);
    expect(await lost()).toEqual([true, true, true, false, false, false]);
    await store.log.trim(99);
    expect(await lost()).toEqual([true, true, true, true, false, false]);
  });

  it("keeps the threshold when its change has been trimmed", async () => {
    const { store, other } = stores;
    expect((await other.log.choices()).threshold).toBeNull();
    await commit(store, { bodies: [{ kind: "threshold", value: 0 }], threshold: 0 });
    await store.backlog.renew(undefined, "cache");
    await commit(store);
    await store.log.trim(Number.MAX_SAFE_INTEGER);
    expect((await other.log.choices()).threshold).toBe(0);
    await commit(store, { threshold: null });
    expect((await other.log.choices()).threshold).toBeNull();
  });

  it("trims only from the start, whatever the clock did, and never the last commit", async () => {
    const { store } = stores;
    const start = await store.log.head();
    for (const timeMs of [10, 20, 90, 30, 40]) await commit(store, { timeMs });
    const head = await store.log.head();
    const kept = async () => (await store.log.since(0, 10)).commits.map(({ position }) => position);

    expect(await store.log.trim(50)).toBe(false);
    expect(await kept()).toEqual([3, 4, 5]);
    expect(await store.log.after(start, 10)).toBeUndefined();

    await store.log.trim(1_000);
    expect(await kept()).toEqual([5]);
    expect(await store.log.after(head, 10)).toEqual([]);
  });
}
