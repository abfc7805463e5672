import type { AccountKey, Position } from "../../../model/change.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { fieldsToUtf8, type Utf8 } from "../../../model/utf8.js";
import { emptyTally, type ReactionRow, type TallyRow } from "../../../ports/rows.js";
import type { Store } from "../../../ports/store.js";
import { cachedRows, ROW_BYTES } from "../../core/caches/row-cache.js";

export interface Tally extends TallyRow {
  /** Tells one load of it from another. */
  serial: number;
  /** It counts every reaction up to here. */
  upTo: Position;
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

function toTally(row: TallyRow, upTo: Position): Tally {
  // Written out: a spread would give each tally a shape of its own, and make every read of one slow.
  const { post, replies, reposts, reactions, changed = 0 } = row;
  return { post, replies, reposts, reactions, changed, upTo, serial: nextSerial(), json: tallyJson(row) };
}

export const talliesIn = cachedRows<PostId, Tally>(
  "tallies",
  ({ json, reactions }) => ROW_BYTES + json.length + reactions.length * KIND_BYTES,
  async (ids, { store }, { position }) =>
    [...ids.map(emptyTally), ...(await store.reactions.tallies(ids))].map((row) => [
      row.post,
      toTally(row, position),
    ]),
  (change) => {
    if ("reaction" in change) return [BigInt(change.id)];
    if ("parent" in change) return change.parent && [BigInt(change.parent.id)];
    return change.kind === "purged" ? change.posts.map(BigInt) : undefined;
  },
);

async function loadRecent(store: Store, account: AccountKey): Promise<[AccountKey, RecentReactions]> {
  const rows = await store.reactions.byAccount(account, RECENT_REACTIONS);
  // The limit may have cut the oldest post's reactions short.
  const floor = rows.length < RECENT_REACTIONS ? BOTTOM : (rows.at(-1) as ReactionRow).post + 1n;
  return [account, { byPost: grouped(rows, ({ post }) => post), floor }];
}

export const recentReactionsIn = cachedRows<AccountKey, RecentReactions>(
  "recentReactions",
  recentBytes,
  (accounts, { store }) => Promise.all(accounts.map((account) => loadRecent(store, account))),
  (change) => ("reaction" in change || change.kind === "account.erased" ? [change.account] : undefined),
);

/** For the posts below the floor of the recent ones, under `reactionKey`. */
export const olderReactionsIn = cachedRows<string, ReactionRow[]>(
  "olderReactions",
  (rows) => ROW_BYTES / 2 + rows.length * REACTION_BYTES,
  async (keys, { store }) => {
    const pairs = keys.map((key) => key.split(":") as [string, string]);
    const rows = await store.reactions.byAccountTo(
      pairs.map(([account, post]) => [Number(account), BigInt(post)]),
    );
    const found = grouped(rows, ({ account, post }) => reactionKey(account, post));
    return keys.map((key) => [key, found.get(key) ?? []]);
  },
  (change) => ("reaction" in change ? [reactionKey(change.account, change.id)] : undefined),
);
