import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { type PostId, TOP } from "../../src/model/post-id.js";
import type { InboxCache, Inboxes, InboxLimits, OpenInbox } from "../../src/ports/inbox-cache.js";
import { build, id, idsOf, look, newEpoch, pushTo, range, settledPush, stateOf } from "../support/inboxes.js";

export interface CacheUnderTest {
  cache: InboxCache;
  /** Makes everything cached for this database older. */
  passTime(ms: number, database: string): void | Promise<void>;
}

const HOUR_MS = 3_600_000;

/** Exercises the whole port. The cache must have room for everything, so that any miss is one that was asked for. */
export function inboxCacheContract(create: (limits: InboxLimits) => CacheUnderTest): void {
  async function setUp(size = 800) {
    const { cache, passTime } = create({ size, ttlMs: 10 * HOUR_MS });
    onTestFinished(() => cache.close());
    const epoch = await newEpoch(cache);
    const passHours = (hours: number) => passTime(hours * HOUR_MS, epoch.database);
    return { cache, epoch, inboxes: cache.inboxes(epoch), passHours };
  }

  it("holds its marks while nothing is lost", async () => {
    const { cache, epoch, inboxes } = await setUp();
    await build(inboxes, [1], stateOf([]));
    await settledPush(inboxes, epoch, [1, 2], [id(1)]);
    expect(await cache.holds(epoch)).toBe(true);
    expect(await idsOf(inboxes, [1])).toEqual([[id(1)]]);
    expect(inboxes.empty).toBe(false);
  });

  it("gives back a state exactly, at the extremes of every field", async () => {
    const { inboxes } = await setUp();
    const ids = [0n, 2n ** 21n - 1n, 2n ** 31n, 2n ** 32n, 2n ** 53n, 2n ** 53n + 1n, TOP - 2n];
    const fields = { builtAt: Number.MAX_SAFE_INTEGER, sources: [0, ...range(5, 9_000), 2 ** 32 - 1] };
    await build(inboxes, [2 ** 32 - 1], stateOf(ids, fields));
    await pushTo(inboxes, [2 ** 32 - 1], [TOP - 1n]);
    expect(await look(inboxes, 2 ** 32 - 1)).toEqual({ ...fields, ids: [...ids, TOP - 1n], floor: 0n });
  });

  it("tells an empty inbox from none", async () => {
    const { inboxes } = await setUp();
    await build(inboxes, [1], stateOf([], { builtAt: 0, sources: [1] }));
    expect(await idsOf(inboxes, [1, 2])).toEqual([[], undefined]);
  });

  it("pushes only to readers that have an inbox, and counts those", async () => {
    const { inboxes } = await setUp();
    const readers = range(0, 2_000);
    const active = (reader: number) => reader % 7 === 0;
    await build(inboxes, readers.filter(active), stateOf([id(1)]));
    const written = await inboxes.push([
      { readers: Uint32Array.from(range(0, 1_234)), ids: [id(2)] },
      { readers: new Uint32Array(0), ids: [id(3)] },
      { readers: Uint32Array.from(range(1_234, 2_000)), ids: [id(4)] },
    ]);
    expect(written).toBe(readers.filter(active).length);
    expect(await idsOf(inboxes, readers)).toEqual(
      readers.map((reader) => (active(reader) ? [id(1), id(reader < 1_234 ? 2 : 4)] : undefined)),
    );
    expect(await inboxes.push([])).toBe(0);
  });

  it("hides an opened inbox until it is filled, and keeps what was pushed meanwhile", async () => {
    const { inboxes } = await setUp();
    await build(inboxes, [1], stateOf([id(999)]));
    const lease = await inboxes.open(1);
    for (const index of range(2, 300)) expect(await pushTo(inboxes, [1], [id(index)])).toBe(1);
    expect(await look(inboxes, 1)).toBeUndefined();
    await lease.fill(stateOf([id(1), id(2)]));
    expect((await look(inboxes, 1))?.ids).toEqual(range(1, 300).map(id));
  });

  it("ignores a fill once its inbox has been opened again, dropped or has expired", async () => {
    const { inboxes, passHours } = await setUp();
    const expired = await inboxes.open(1);
    await passHours(11);
    const [replaced, dropped] = [await inboxes.open(2), await inboxes.open(3)];
    const current = await inboxes.open(2);
    await inboxes.drop([3], 5);
    for (const lease of [expired, replaced, dropped]) await lease.fill(stateOf([id(1)]));
    expect(await idsOf(inboxes, [1, 2, 3])).toEqual([undefined, undefined, undefined]);
    await current.fill(stateOf([id(2)]));
    await replaced.fill(stateOf([id(1)]));
    expect(await idsOf(inboxes, [2])).toEqual([[id(2)]]);
  });

  it("drops the readers named and no others", async () => {
    const { inboxes } = await setUp();
    await build(inboxes, [1, 2, 1_500], stateOf([id(1)], { builtAt: 4 }));
    await inboxes.drop([], 5);
    await inboxes.drop(range(2, 2_000), 5);
    expect(await idsOf(inboxes, [1, 2, 1_500])).toEqual([[id(1)], undefined, undefined]);
  });

  it.each([1, 63, 64, 65, 800])("keeps the newest %i ids, above a true floor", async (size) => {
    const { inboxes } = await setUp(size);
    await build(inboxes, [1, 2], stateOf([]));
    const all = range(0, 1_100).map(id);
    await inboxes.push(all.map((one) => ({ readers: Uint32Array.of(1), ids: [one] })));
    await pushTo(inboxes, [2], [...all, ...all].reverse());
    for (const reader of [1, 2]) {
      for (const depth of [1, 32, 63, 64, 65, 200, Infinity]) {
        await expectExact(inboxes, reader, { size, depth, floor: 0n, ids: new Set(all) });
      }
    }
  });

  it("lets reads prolong an inbox's life, but not pushes", async () => {
    const { inboxes, passHours } = await setUp();
    await build(inboxes, [1, 2], stateOf([]));
    await passHours(6);
    await look(inboxes, 1, 32);
    await pushTo(inboxes, [1, 2], range(0, 500).map(id));
    await passHours(6);
    expect(await pushTo(inboxes, [1, 2], [id(500)])).toBe(1);
    expect(await idsOf(inboxes, [1, 2])).toEqual([range(0, 501).map(id), undefined]);
  });

  it("keeps epochs and databases apart", async () => {
    const { cache, epoch, inboxes } = await setUp();
    await build(inboxes, [1, 2], stateOf([id(1)]));
    const elsewhere = cache.inboxes({ ...(await newEpoch(cache)), id: epoch.id });
    await build(elsewhere, [1], stateOf([id(9)]));
    expect(await idsOf(elsewhere, [1, 2])).toEqual([[id(9)], undefined]);
    expect(await idsOf(inboxes, [1])).toEqual([[id(1)]]);

    const oldLease = await inboxes.open(3);
    const next = cache.inboxes(await newEpoch(cache, epoch.database));
    await oldLease.fill(stateOf([id(1)]));
    expect(await idsOf(next, [1, 3])).toEqual([undefined, undefined]);
    await build(next, [1], stateOf([id(2)]));
    await pushTo(inboxes, [1], [id(3)]);
    expect([undefined, [id(2)]]).toContainEqual((await look(next, 1))?.ids);
  });

  it("agrees with a plain model under any sequence of calls", async () => {
    const sizes = await Promise.all([1, 5, 70, 300].map(async (size) => ({ size, ...(await setUp(size)) })));
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...sizes), steps, async ({ size, cache }, sequence) =>
        replay(cache.inboxes(await newEpoch(cache)), size, sequence),
      ),
      { seed: 20_270_102, numRuns: 60 },
    );
  });
}

const READERS = [1, 2, 61];
const anyReader = fc.constantFrom(...READERS);
const anyId = fc.oneof({ weight: 5, arbitrary: fc.nat(600).map(id) }, fc.bigInt(0n, TOP - 1n));
const someIds = fc.oneof(
  fc.array(anyId, { minLength: 1, maxLength: 2 }),
  fc.array(anyId, { minLength: 1, maxLength: 200, size: "max" }),
);
const step = fc.record({
  kind: fc.constantFrom("push", "push", "push", "push", "read", "read", "open", "fill", "fill", "drop"),
  reader: anyReader,
  ids: someIds,
  floor: fc.oneof(fc.constant(0n), fc.nat(300).map(id)),
  depth: fc.oneof(fc.integer({ min: 1, max: 130 }), fc.constant(Infinity)),
});
const steps = fc.array(step, { maxLength: 50, size: "max" });
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

interface Known {
  ids: Set<PostId>;
  /** Undefined until filled. */
  floor?: PostId;
}

async function replay(inboxes: Inboxes, size: number, sequence: Step[]): Promise<void> {
  await build(inboxes, READERS, stateOf([]));
  const model = new Map<number, Known>(READERS.map((reader) => [reader, { ids: new Set(), floor: 0n }]));
  const leases: [OpenInbox, Known][] = [];
  const check = async (reader: number, depth: number) => {
    const { ids, floor } = model.get(reader) ?? {};
    if (ids && floor !== undefined) await expectExact(inboxes, reader, { size, depth, floor, ids });
    else expect(await look(inboxes, reader, depth)).toBeUndefined();
  };
  for (const { kind, reader, ids, floor, depth } of sequence) {
    if (kind === "read") await check(reader, depth);
    if (kind === "push") {
      const readers = READERS.filter((other) => other >= reader);
      const present = readers.flatMap((other) => model.get(other) ?? []);
      expect(await pushTo(inboxes, readers, ids)).toBe(present.length);
      for (const known of present) for (const one of ids) known.ids.add(one);
    }
    if (kind === "open") {
      const known = { ids: new Set<PostId>() };
      model.set(reader, known);
      leases.push([await inboxes.open(reader), known]);
    }
    if (kind === "drop") {
      model.delete(reader);
      await inboxes.drop([reader], 2);
    }
    const [lease, known] = (kind === "fill" && leases.shift()) || [];
    if (lease && known) {
      const found = ascending(new Set(ids), floor);
      const kept = found.slice(-size);
      known.floor = kept.length < found.length ? (kept[0] as PostId) : floor;
      await lease.fill(stateOf(kept, { floor: known.floor }));
      for (const one of kept) known.ids.add(one);
    }
  }
  for (const reader of READERS) await check(reader, Infinity);
}

function ascending(ids: Set<PostId>, floor: PostId): PostId[] {
  return [...BigInt64Array.from(ids).sort()].filter((one) => one >= floor);
}

/** The read holds every id from its floor up and nothing else, and its floor is no higher than it need be. */
async function expectExact(
  inboxes: Inboxes,
  reader: number,
  { size, depth, floor, ids }: Required<Known> & { size: number; depth: number },
): Promise<void> {
  const seen = await look(inboxes, reader, depth);
  if (!seen) throw new Error(`Reader ${reader} has no inbox.`);
  const all = ascending(ids, floor);
  expect(seen.floor).toBeGreaterThanOrEqual(floor);
  expect(seen.ids).toEqual(ascending(ids, seen.floor));
  expect(seen.ids.length).toBeLessThanOrEqual(size);
  expect(seen.ids.length).toBeGreaterThanOrEqual(Math.min(size, depth, all.length));
  if (all.length <= Math.min(size, depth)) expect(seen.floor).toBe(floor);
}
