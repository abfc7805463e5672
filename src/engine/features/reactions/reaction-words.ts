// A kind of reaction is free text, so it is a way to write on somebody's post. Counts are totals, but a kind is shown
// only while somebody gives it who has no block with the post's author, and none with the viewer.

import type { AccountKey } from "../../../model/change.js";
import { readersOf } from "../../../model/change.js";
import type { Utf8 } from "../../../model/utf8.js";
import type { ReactorQuery } from "../../../ports/store.js";
import { Generations } from "../../core/caches/generations.js";
import { ROW_BYTES, RowCache } from "../../core/caches/row-cache.js";
import { viewCache } from "../../core/log/view.js";
import type { Facts } from "../../core/reads/facts.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Viewer } from "../../core/rules/viewer.js";
import type { Tally } from "./caches.js";
import { nextSerial, tallyJson } from "./caches.js";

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
 * The key names the loads of the tally and of the author's blocks that the answer rests on. The log replaces those,
 * so nothing has to find the answers that a change outdates.
 */
function reactorsKey(serials: [number, number], [post, author, kind, limit]: ReactorQuery): string {
  return `${serials[0]}.${serials[1]}\n${post}\n${author}\n${kind}\n${limit}`;
}

function queryIn(key: string): ReactorQuery {
  const [, post, author, kind, limit] = key.split("\n");
  return [BigInt(post as string), Number(author), kind as string, Number(limit)];
}

const blockingIn = viewCache(
  ({ store, budgets }) =>
    new RowCache<AccountKey, Blocking>({
      table: new Generations(budgets.blocking, () => BLOCKING_BYTES),
      async load(keys) {
        const found = new Set(await store.accounts.withBlocks(keys));
        return new Map(keys.map((key) => [key, { any: found.has(key), serial: nextSerial() }]));
      },
      outdatedBy(change) {
        if (change.kind === "block.created" || change.kind === "block.deleted" || change.kind === "purged")
          return readersOf(change);
        return change.kind === "imported" ? "all" : undefined;
      },
    }),
);

const reactorsIn = viewCache(
  ({ store, budgets }) =>
    new RowCache<string, AccountKey[]>({
      table: new Generations(
        budgets.reactors,
        (keys, key) => ROW_BYTES / 2 + 2 * key.length + 8 * keys.length,
      ),
      async load(keys) {
        const found = await store.reactions.reactors(keys.map(queryIn));
        return new Map(keys.map((key, at) => [key, found[at] as AccountKey[]]));
      },
    }),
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
      const key = reactorsKey([tally.serial, blocking.serial], [tally.post, author, kind, limit]);
      const givers = facts.get(reactorsIn(view), key) ?? [];
      if (givers.some((giver) => !viewer.blocks(giver))) return true;
      if (givers.length < limit) return false;
    }
  });
  return reactions.length === tally.reactions.length ? tally.json : tallyJson({ ...tally, reactions });
}
