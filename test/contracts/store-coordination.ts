import fc from "fast-check";
import { expect, it } from "vitest";
import { PulledSources } from "../../src/engine/delivery/inboxes/pulled-sources.js";
import type { ChangeBody, PulledRange, Seal } from "../../src/model/change.js";
import type { Store } from "../../src/ports/store.js";
import { waitUntil } from "../support/servers/process.js";
import { BASE_ID, commit, idAt, note, range, type Stores } from "./store-fixtures.js";

const EVERYTHING = { index: 0, of: 1 };
const LATER_MS = 10 ** 13;
const MINUTE_MS = 60_000;

function posted(author: number, followers = 1): ChangeBody {
  return {
    kind: "post.created",
    id: String(BASE_ID),
    sources: [{ key: author, followers }],
  };
}

async function beginEpoch({ backlog }: Store, replaces?: string): Promise<string> {
  await backlog.renew(replaces, "cache");
  return (await backlog.snapshot(100)).epoch?.id ?? expect.unreachable();
}

export function backlogContract(stores: Stores): void {
  it("keeps jobs only while there is an epoch, whichever process began it", async () => {
    const { store, other } = stores;
    await commit(store, { bodies: [posted(1)] });
    expect(await other.backlog.snapshot(10)).toMatchObject({ epoch: undefined, unsettled: { jobs: [] } });

    const id = await beginEpoch(other);
    const [job] = await commit(store, { bodies: [posted(1), note("no job")], timeMs: 77 });
    const snapshot = await store.backlog.snapshot(10);
    expect(snapshot).toEqual({
      mark: await store.log.head(),
      database: expect.stringMatching(/\w/),
      epoch: { id, database: snapshot.database, marks: [[expect.any(Number), "cache"]] },
      unsettled: { jobs: [[job, 77]], pulled: [] },
    });

    await other.backlog.renew(id, undefined);
    await commit(store, { bodies: [posted(1)] });
    expect((await store.backlog.snapshot(10)).epoch).toBeUndefined();
    expect(await store.backlog.depth()).toEqual({ jobs: 0, pulled: 0, deadLetters: 0 });
  });

  it("begins one epoch when several processes renew at once, with nothing carried over", async () => {
    const { store, other } = stores;
    const old = await beginEpoch(store);
    await commit(store, { bodies: [posted(1)] });
    await store.backlog.settle(old, { positions: [], pulled: [[1, "5", 2, "5"]] });
    const { position } = await store.log.head();
    await Promise.all([store, other, store].map(({ backlog }) => backlog.renew(old, "new cache")));

    expect((await store.log.since(position, 10)).commits).toMatchObject([{ changes: [{ kind: "epoch" }] }]);
    const { epoch, unsettled } = await store.backlog.snapshot(10);
    expect(epoch?.id).not.toBe(old);
    expect(epoch?.marks).toEqual([[position + 1, "new cache"]]);
    expect(unsettled).toEqual({ jobs: [], pulled: [] });
  });

  it("keeps the marks of passes that overlapped, until one covers them", async () => {
    const { store, other } = stores;
    const id = await beginEpoch(store);
    const { position: begun } = await store.log.head();
    const marksAfter = async (seal?: Seal) => {
      await store.backlog.settle(id, { positions: [], pulled: [], seal });
      return (await other.backlog.snapshot(0)).epoch?.marks;
    };
    await marksAfter({ id: "a", covers: begun });
    const both = [
      [begun + 1, "a"],
      [begun + 2, "b"],
    ];
    expect(await marksAfter({ id: "b", covers: begun })).toEqual(both);
    expect(await marksAfter()).toEqual(both);
    expect(await marksAfter({ id: "c", covers: begun + 2 })).toEqual([[begun + 4, "c"]]);
  });

  it("hands out jobs by lane, share and age", async () => {
    const { backlog } = stores.other;
    await beginEpoch(stores.store);
    const early = await commit(stores.store, { bodies: range(6).map((key) => posted(key)), timeMs: 100 });
    const [light, heavy] = await commit(stores.store, {
      bodies: [posted(1), posted(2, 1_000_000)],
      timeMs: 200,
    });
    expect(await backlog.due("light", EVERYTHING, 200, 10)).toEqual([...early, light]);
    expect(await backlog.due("light", EVERYTHING, 199, 10)).toEqual(early);
    expect(await backlog.due("light", EVERYTHING, 200, 2)).toEqual(early.slice(0, 2));
    expect(await backlog.due("heavy", EVERYTHING, 200, 10)).toEqual([heavy]);

    const shares = await Promise.all(
      [0, 1, 2].map((index) => backlog.due("light", { index, of: 3 }, 200, 10)),
    );
    expect(shares.flat().sort((one, another) => one.position - another.position)).toEqual([...early, light]);
    expect(shares).toContainEqual(expect.arrayContaining([early[0], light]));
    expect(shares).not.toContainEqual([]);
  });

  it("logs a settlement, only ever raises what is pulled, and ignores an ended epoch", async () => {
    const { store, other } = stores;
    const epoch = await beginEpoch(store);
    const jobs = await commit(store, { bodies: range(3).map((key) => posted(key)) });
    const [low, high] = [String(BASE_ID + 1n), String(BASE_ID + 2n)];
    expect((await store.backlog.snapshot(2)).unsettled).toBeUndefined();

    await other.backlog.settle(epoch, {
      positions: [2],
      pulled: [
        [1, low, 2, low],
        [1, high, 2, high],
      ],
    });
    await other.backlog.settle(epoch, { positions: [2, 3], pulled: [[1, low, 3, low]] });
    await other.backlog.settle("ended", { positions: [4], pulled: [[2, low, 4, low]] });

    expect((await store.backlog.snapshot(2)).unsettled).toEqual({
      jobs: [[jobs[2], 1_000]],
      pulled: [[1, high, 3, low]],
    });
    expect(await store.backlog.due("light", EVERYTHING, LATER_MS, 10, [2, 3])).toEqual([jobs[2]]);
    expect(await store.backlog.due("light", EVERYTHING, LATER_MS, 10, [3, 4])).toEqual([]);
    expect((await store.log.since(5, 10)).commits.flatMap(({ changes }) => changes)).toEqual([
      { kind: "settled", position: 6, positions: [2, 3], pulled: [[1, low, 3, low]] },
    ]);
  });

  it("keeps what is pulled as a running process does, through any settlements and demotions", async () => {
    const { store, other } = stores;
    const id = fc.integer({ min: 1, max: 4 }).map((offset) => String(idAt(offset)));
    const idOrNone = fc.option(id, { freq: 3 });
    const some = fc.tuple(fc.integer({ min: 1, max: 2 }), id, fc.integer({ min: 1, max: 2 }), idOrNone);
    const step = fc.record({
      pulled: fc.array(some, { maxLength: 2 }),
      // With no range, the source's present one, as a worker would have it.
      demotion: fc.option(fc.tuple(fc.integer({ min: 1, max: 2 }), fc.option(some, { freq: 2 }), idOrNone)),
    });
    let epoch: string | undefined;
    const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 8 }), async (steps) => {
      epoch = await beginEpoch(store, epoch);
      const running = new PulledSources();
      const rangeOf = (source: number): PulledRange[] => {
        const known = running.since(source, 0);
        if (!known) return [];
        return [
          [source, String(known.head), known.position, running.isOpen(source) ? String(known.low) : null],
        ];
      };
      for (const { pulled, demotion } of steps) {
        const pushed = demotion && (demotion[1] ?? rangeOf(demotion[0])[0]);
        // History is never demoted.
        const demoted: [PulledRange, string | null][] =
          demotion && pushed?.[3] ? [[pushed, demotion[2]]] : [];
        await store.backlog.settle(epoch, { positions: [], pulled, demoted });
        for (const added of pulled) running.add(added);
        for (const [range, head] of demoted) running.lower(range, head);
        expect((await other.backlog.snapshot(10)).unsettled?.pulled.sort()).toEqual([1, 2].flatMap(rangeOf));
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 25 });
  });

  it("parks a job once, keeps it unsettled, and makes it due again on replay", async () => {
    const { backlog } = stores.store;
    await beginEpoch(stores.store);
    const jobs = await commit(stores.store, { bodies: [posted(1), posted(2)] });
    const letter = { position: 2, body: "{}", error: "it broke", timeMs: LATER_MS };
    for (const _ of range(2)) {
      await backlog.park(letter);
      await backlog.park({ position: null, body: "not\0json", error: "\0", timeMs: 1 });
    }
    const letters = await backlog.deadLetters(0, 10);
    const ids = letters.map(({ id }) => id);
    expect(letters).toMatchObject([letter, { position: null }, { position: null }]);
    expect(await backlog.deadLetters(ids[0] as number, 1)).toEqual([letters[1]]);
    expect(await backlog.due("light", EVERYTHING, LATER_MS, 10)).toEqual([jobs[1]]);
    expect((await backlog.snapshot(10)).unsettled?.jobs.map(([job]) => job)).toEqual(jobs);
    expect(await backlog.depth()).toEqual({ jobs: 2, pulled: 0, deadLetters: 3 });

    await backlog.unpark(ids);
    expect(await backlog.deadLetters(0, 10)).toEqual([]);
    expect(await backlog.due("light", EVERYTHING, LATER_MS, 10)).toEqual(jobs);
  });
}

export function leaseContract(stores: Stores): void {
  it("gives a lease to one of those who ask at once", async () => {
    const { store, other } = stores;
    const answers = await Promise.all(
      range(8).map((at) => (at % 2 ? store : other).leases.hold("relay", `holder${at}`, MINUTE_MS, 7)),
    );
    expect(answers.filter((position) => position !== undefined)).toEqual([7]);
  });

  it("keeps the position for the next holder, and shuts out the last", async () => {
    const { leases } = stores.store;
    await leases.hold("relay", "ann", MINUTE_MS, 0);
    expect(await leases.advance("relay", "ann", 2 ** 40)).toBe(true);
    expect(await leases.hold("relay", "ann", MINUTE_MS, 0)).toBe(2 ** 40);
    await leases.release("relay", "bob");
    expect(await leases.hold("relay", "bob", MINUTE_MS, 0)).toBeUndefined();

    await leases.release("relay", "ann");
    expect(await leases.hold("relay", "bob", MINUTE_MS, 0)).toBe(2 ** 40);
    expect(await leases.advance("relay", "ann", 1)).toBe(false);
    expect(await leases.list("")).toEqual([{ name: "relay", held: true, position: 2 ** 40 }]);
  });

  it("lets a lease lapse", async () => {
    await stores.store.leases.hold("relay", "ann", 20, 3);
    expect(
      await waitUntil("the lease to lapse", () => stores.other.leases.hold("relay", "bob", MINUTE_MS, 9)),
    ).toBe(3);
  });

  it("lists by a literal prefix, in byte order, and removes", async () => {
    const { leases } = stores.store;
    for (const name of ["a_%b", "a_%B", "a_%é", "ax%b", "A_%b"]) await leases.hold(name, "ann", MINUTE_MS, 1);
    await leases.release("a_%b", "ann");
    await leases.remove("a_%é");
    expect(await leases.list("a_%")).toEqual([
      { name: "a_%B", held: true, position: 1 },
      { name: "a_%b", held: false, position: 1 },
    ]);
    expect(await leases.hold("a_%é", "bob", MINUTE_MS, 5)).toBe(5);
  });
}
