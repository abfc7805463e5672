import type { AccountKey } from "../../../model/change.js";
import type { ReactorQuery, Store } from "../../../ports/store.js";
import { Generations } from "../../core/caches/generations.js";
import { ROW_BYTES, RowCache } from "../../core/caches/row-cache.js";

/** Whether an account is on either end of any block. */
export interface Blocking {
  any: boolean;
  /** Tells one load of it from another. */
  serial: number;
}

/** What it takes to tell whether a kind of reaction comes from blocked accounts alone. */
export interface ReactorCaches {
  blocking: RowCache<AccountKey, Blocking>;
  /** Under `reactorsKey`. */
  reactors: RowCache<string, AccountKey[]>;
}

const BLOCKING_BYTES = 90;

let serial = 0;

export const nextSerial = (): number => ++serial;

/**
 * The key names the loads of the tally and of the author's blocks that the answer rests on. The log replaces those,
 * so nothing has to find the answers that a change outdates.
 */
export function reactorsKey(serials: [number, number], [post, author, kind, limit]: ReactorQuery): string {
  return `${serials[0]}.${serials[1]}\n${post}\n${author}\n${kind}\n${limit}`;
}

function queryIn(key: string): ReactorQuery {
  const [, post, author, kind, limit] = key.split("\n");
  return [BigInt(post as string), Number(author), kind as string, Number(limit)];
}

export function createReactorCaches(
  { accounts, reactions }: Store,
  budgets: Record<keyof ReactorCaches, number>,
): ReactorCaches {
  return {
    blocking: new RowCache({
      table: new Generations(budgets.blocking, () => BLOCKING_BYTES),
      async load(keys) {
        const found = new Set(await accounts.withBlocks(keys));
        return new Map(keys.map((key) => [key, { any: found.has(key), serial: nextSerial() }]));
      },
    }),

    reactors: new RowCache<string, AccountKey[]>({
      table: new Generations(
        budgets.reactors,
        (keys, key) => ROW_BYTES / 2 + 2 * key.length + 8 * keys.length,
      ),
      async load(keys) {
        const found = await reactions.reactors(keys.map(queryIn));
        return new Map(keys.map((key, at) => [key, found[at] as AccountKey[]]));
      },
    }),
  };
}
