// A kind of reaction is free text, so it is a way to write on somebody's post. Counts are totals, but a kind is shown
// only while somebody gives it who has no block with the post's author, and none with the viewer.

import { type AccountKey, readersOf } from "../../../model/change.js";
import type { Utf8 } from "../../../model/utf8.js";
import type { ReactorQuery } from "../../../ports/store.js";
import { cachedRows, ROW_BYTES } from "../../core/caches/row-cache.js";
import type { Facts } from "../../core/reads/facts.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Viewer } from "../../core/rules/viewer.js";
import { nextSerial, type Tally, tallyJson } from "./caches.js";

/** How many of a kind's givers are looked at first, and by how much that grows while all of them are blocked. */
const SAMPLE = 8;

/** Whether an account is on either end of any block. */
interface Blocking {
  any: boolean;
  /** Tells one load of it from another. */
  serial: number;
}

const BLOCKING_BYTES = 90;

/**
 * The key holds the serials of the cached tally and of the author's cached blocks. When either changes it gets a new
 * serial, so an outdated answer is never asked for again, and need not be invalidated.
 */
function reactorsKey(serials: [number, number], query: ReactorQuery): string {
  return [serials, ...query].join("\n");
}

function queryIn(key: string): ReactorQuery {
  const [, post, author, kind, limit, upTo] = key.split("\n");
  return [BigInt(post as string), Number(author), kind as string, Number(limit), Number(upTo)];
}

const blockingIn = cachedRows<AccountKey, Blocking>(
  "blocking",
  () => BLOCKING_BYTES,
  async (keys, { store }) => {
    const found = new Set(await store.accounts.withBlocks(keys));
    return keys.map((key) => [key, { any: found.has(key), serial: nextSerial() }]);
  },
  (change) =>
    change.kind === "block.created" || change.kind === "block.deleted" || change.kind === "purged"
      ? readersOf(change)
      : undefined,
);

const reactorsIn = cachedRows<string, AccountKey[]>(
  "reactors",
  (keys, key) => ROW_BYTES / 2 + 2 * key.length + 8 * keys.length,
  async (keys, { store }) =>
    (await store.reactions.reactors(keys.map(queryIn))).map((givers, at) => [keys[at] as string, givers]),
);

/** The fields that the tally adds to a post, for this viewer. */
export function tallyShown(
  { view }: Reading,
  viewer: Viewer,
  author: AccountKey,
  tally: Tally,
  facts: Facts,
): Utf8 {
  const blocking = tally.reactions.length > 0 ? facts.get(blockingIn(view), author) : undefined;
  if (!blocking) return tally.json;
  const { blockCount } = viewer;
  if (!blocking.any && blockCount === 0) return tally.json;

  const reactions = tally.reactions.filter(([kind, count]) => {
    if (!blocking.any && count > blockCount) return true;
    for (let limit = SAMPLE; ; limit *= SAMPLE) {
      // `upTo` leaves out reactions newer than the tally, which must not make a blocked account's kind show.
      const key = reactorsKey([tally.serial, blocking.serial], [tally.post, author, kind, limit, tally.upTo]);
      const givers = facts.get(reactorsIn(view), key) ?? [];
      if (givers.some((giver) => !viewer.blocks(giver))) return true;
      if (givers.length < limit) return false;
    }
  });
  return reactions.length === tally.reactions.length ? tally.json : tallyJson({ ...tally, reactions });
}
