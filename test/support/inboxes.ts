import { randomBytes } from "node:crypto";
import { type Epoch, marksAfter } from "../../src/model/change.js";
import { firstIdAt, type PostId } from "../../src/model/post-id.js";
import type { InboxCache, Inboxes, ReaderState } from "../../src/ports/inbox-cache.js";

/** Ids like today's: far above 2^53, and with neighbours that one double cannot tell apart. */
export function id(index: number): PostId {
  return firstIdAt(1_800_000_000_000 + (index >> 2)) + BigInt(index & 3);
}

export function range(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, index) => start + index);
}

export function stateOf(
  ids: readonly PostId[],
  { floor = 0n, builtAt = 1, sources = [1, 2] } = {},
): ReaderState {
  // The spare place checks that only the first `size` count.
  const inbox = { ids: BigInt64Array.of(...ids, 7n), size: ids.length, floor };
  return { builtAt, sources: Uint32Array.from(sources), inbox };
}

export async function newEpoch(cache: InboxCache, database = randomBytes(8).toString("hex")): Promise<Epoch> {
  return { database, id: randomBytes(8).toString("hex"), marks: [[1, await cache.newMark(database)]] };
}

let position = 1;

/** Pushes as a worker does, and has the epoch take in the settlement as the log would. */
export async function settledPush(
  inboxes: Inboxes,
  epoch: Epoch,
  readers: number[],
  ids: PostId[],
): Promise<void> {
  const pass = inboxes.pass();
  await pushTo(pass, readers, ids);
  const seal = await pass.seal();
  if (seal) epoch.marks = marksAfter(epoch.marks, ++position, seal);
}

export async function build(inboxes: Inboxes, readers: readonly number[], state: ReaderState): Promise<void> {
  await Promise.all(readers.map(async (reader) => (await inboxes.open(reader)).fill(state)));
}

export function pushTo(
  inboxes: Pick<Inboxes, "push">,
  readers: readonly number[],
  ids: readonly PostId[],
): Promise<number> {
  return inboxes.push([{ readers: Uint32Array.from(readers), ids }]);
}

/** A plain copy of what a read gives. */
export async function look(inboxes: Inboxes, reader: number, depth = Infinity) {
  const state = await inboxes.read(reader, depth);
  if (!state) return undefined;
  const { ids, size, floor } = state.inbox;
  return { builtAt: state.builtAt, sources: [...state.sources], ids: [...ids.subarray(0, size)], floor };
}

export function idsOf(inboxes: Inboxes, readers: readonly number[]): Promise<(PostId[] | undefined)[]> {
  return Promise.all(readers.map(async (reader) => (await look(inboxes, reader))?.ids));
}
