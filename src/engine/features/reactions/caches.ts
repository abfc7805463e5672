import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import { BOTTOM } from "../../../model/post-id.js";
import type { Utf8 } from "../../../model/utf8.js";
import { fieldsToUtf8 } from "../../../model/utf8.js";
import type { ReactionRow, TallyRow } from "../../../ports/rows.js";
import { emptyTally } from "../../../ports/rows.js";
import type { Store } from "../../../ports/store.js";
import { Generations } from "../../core/caches/generations.js";
import { ROW_BYTES, RowCache } from "../../core/caches/row-cache.js";
import { viewCache } from "../../core/log/view.js";

export interface Tally extends TallyRow {
  /** Tells one load of it from another. */
  serial: number;
  /** The fields that it adds to a post. */
  json: Utf8;
}

/** An account's own reactions to the newest posts that it has reacted to; complete from the floor up. */
export interface RecentReactions {
  byPost: Map<PostId, ReactionRow[]>;
  floor: PostId;
}

const REACTION_BYTES = 300;
const KIND_BYTES = 110;
const RECENT_REACTIONS = 200;

let serial = 0;

export const nextSerial = (): number => ++serial;

export const reactionKey = (account: AccountKey, post: PostId | string): string => `${account}:${post}`;

function grouped<Key>(rows: ReactionRow[], keyOf: (row: ReactionRow) => Key): Map<Key, ReactionRow[]> {
  const groups = new Map<Key, ReactionRow[]>();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return groups;
}

function recentBytes({ byPost }: RecentReactions): number {
  let bytes = 1.5 * ROW_BYTES;
  for (const rows of byPost.values()) bytes += rows.length * REACTION_BYTES;
  return bytes;
}

/** The fields that a post's counts add to it. */
export function tallyJson({ replies, reposts, reactions }: TallyRow): Utf8 {
  const counts = { reactions: Object.fromEntries(reactions), replyCount: replies, repostCount: reposts };
  return fieldsToUtf8(counts);
}

function toTally(row: TallyRow): Tally {
  // Written out: a spread would give each tally a shape of its own, and make every read of one slow.
  const { post, replies, reposts, reactions, changed = 0 } = row;
  return { post, replies, reposts, reactions, changed, serial: nextSerial(), json: tallyJson(row) };
}

export const talliesIn = viewCache(
  ({ store, budgets }) =>
    new RowCache<PostId, Tally>({
      table: new Generations(
        budgets.tallies,
        ({ json, reactions }) => ROW_BYTES + json.length + reactions.length * KIND_BYTES,
      ),
      async load(ids) {
        const rows = [...ids.map(emptyTally), ...(await store.reactions.tallies(ids))];
        return new Map(rows.map((row) => [row.post, toTally(row)]));
      },
      outdatedBy(change) {
        if ("reaction" in change) return [BigInt(change.id)];
        if ("parent" in change) return change.parent && [BigInt(change.parent.id)];
        if (change.kind === "purged") return change.posts.map(BigInt);
        return change.kind === "imported" ? "all" : undefined;
      },
    }),
);

async function loadRecent(store: Store, account: AccountKey): Promise<[AccountKey, RecentReactions]> {
  const rows = await store.reactions.byAccount(account, RECENT_REACTIONS);
  // The limit may have cut the oldest post's reactions short.
  const floor = rows.length < RECENT_REACTIONS ? BOTTOM : (rows.at(-1) as ReactionRow).post + 1n;
  return [account, { byPost: grouped(rows, ({ post }) => post), floor }];
}

export const recentReactionsIn = viewCache(
  ({ store, budgets }) =>
    new RowCache<AccountKey, RecentReactions>({
      table: new Generations(budgets.recentReactions, recentBytes),
      load: async (accounts) =>
        new Map(await Promise.all(accounts.map((account) => loadRecent(store, account)))),
      outdatedBy(change) {
        if ("reaction" in change || change.kind === "account.erased") return [change.account];
        return change.kind === "imported" ? "all" : undefined;
      },
    }),
);

/** For the posts below the floor of the recent ones, under `reactionKey`. */
export const olderReactionsIn = viewCache(
  ({ store, budgets }) =>
    new RowCache<string, ReactionRow[]>({
      table: new Generations(budgets.olderReactions, (rows) => ROW_BYTES / 2 + rows.length * REACTION_BYTES),
      async load(keys) {
        const pairs = keys.map((key) => key.split(":") as [string, string]);
        const rows = await store.reactions.byAccountTo(
          pairs.map(([account, post]) => [Number(account), BigInt(post)]),
        );
        const found = grouped(rows, ({ account, post }) => reactionKey(account, post));
        return new Map(keys.map((key) => [key, found.get(key) ?? []]));
      },
      outdatedBy(change) {
        if ("reaction" in change) return [reactionKey(change.account, change.id)];
        return change.kind === "imported" ? "all" : undefined;
      },
    }),
);
