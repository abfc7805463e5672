import type { AccountKey } from "../../model/change.js";
import { BOTTOM, type PostId } from "../../model/post-id.js";
import { toUtf8, type Utf8 } from "../../model/utf8.js";
import {
  type AccountRow,
  emptyTally,
  type PostRow,
  type ReactionRow,
  type TallyRow,
} from "../../ports/rows.js";
import { cacheBudgets } from "../../settings/budgets.js";
import type { Context } from "../context.js";
import { profileJson } from "../rules/profile-json.js";
import { PostTable } from "./post-table.js";
import { RowCache } from "./row-cache.js";
import { createUnreadGroups, type UnreadStretch } from "./unread-groups.js";

/** The part of an account that a post does not change. */
export interface ProfileRow {
  /** The account's id, as a JSON string. */
  idJson: string;
  private: boolean;
  changed: number;
  /** Its field of a page's `authors`, for those who may look into it and for those who may not. */
  open: Utf8;
  closed: Utf8;
}

export interface Tally extends TallyRow {
  /** The fields that it adds to a post. */
  json: Utf8;
}

/** An account's own reactions to the newest posts that it has reacted to; complete from the floor up. */
export interface RecentReactions {
  byPost: Map<PostId, ReactionRow[]>;
  floor: PostId;
}

export interface RowCaches {
  /** Their `json` is `Utf8`, ready to send; rules/present.ts is what turns it into an answer. */
  posts: RowCache<PostId, PostRow>;
  profiles: RowCache<AccountKey, ProfileRow>;
  tallies: RowCache<PostId, Tally>;
  recentReactions: RowCache<AccountKey, RecentReactions>;
  /** For posts below that floor, under `reactionKey`. */
  olderReactions: RowCache<string, ReactionRow[]>;
  /** When the account's name was last erased, before it was this account's. Only an import changes that. */
  nameErasures: RowCache<AccountKey, { timeMs: number | undefined }>;
  /** Under `unreadKey`. */
  unreadGroups: RowCache<string, UnreadStretch>;
}

/** Measured, as are the other sizes here: test/engine/memory.test.ts holds them to the heap. */
const ROW_BYTES = 230;
const REACTION_BYTES = 300;
const KIND_BYTES = 110;
const ID_BYTES = 48;
const NAME_ERASURE_BYTES = 80;
const RECENT_REACTIONS = 200;

export const reactionKey = (account: AccountKey, post: PostId | string): string => `${account}:${post}`;

function grouped<Key>(rows: ReactionRow[], keyOf: (row: ReactionRow) => Key): Map<Key, ReactionRow[]> {
  const groups = new Map<Key, ReactionRow[]>();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return groups;
}

function postBytes({ json, type, feeds, thread }: PostRow): number {
  let bytes = ROW_BYTES + (json?.length ?? 0) + 2 * (type?.length ?? 0) + 8 * feeds.length;
  if (!thread) return bytes;
  for (const audience of thread.audiences) bytes += ROW_BYTES / 2 + 8 * audience.feeds.length;
  return bytes + ROW_BYTES + thread.originals.length * ID_BYTES;
}

function recentBytes({ byPost }: RecentReactions): number {
  let bytes = 1.5 * ROW_BYTES;
  for (const rows of byPost.values()) bytes += rows.length * REACTION_BYTES;
  return bytes;
}

function toProfile(row: AccountRow): ProfileRow {
  const idJson = JSON.stringify(row.name);
  const field = (open: boolean): Utf8 => toUtf8(`${idJson}:${profileJson(row, open)}`);
  return { idJson, private: row.private, changed: row.changed, open: field(true), closed: field(false) };
}

function toTally(row: TallyRow): Tally {
  const counts = {
    reactions: Object.fromEntries(row.reactions),
    replyCount: row.replies,
    repostCount: row.reposts,
  };
  // Written out: a spread would give each tally a shape of its own, and make every read of one slow.
  const { post, replies, reposts, reactions } = row;
  return { post, replies, reposts, reactions, json: toUtf8(JSON.stringify(counts).slice(1, -1)) };
}

export function createRowCaches({ store, settings, counters }: Context): RowCaches {
  async function recentReactions(account: AccountKey): Promise<[AccountKey, RecentReactions]> {
    const rows = await store.reactions.byAccount(account, RECENT_REACTIONS);
    // The limit may have cut the oldest post's reactions short.
    const floor = rows.length < RECENT_REACTIONS ? BOTTOM : (rows.at(-1) as ReactionRow).post + 1n;
    return [account, { byPost: grouped(rows, ({ post }) => post), floor }];
  }

  const budgets = cacheBudgets(settings);
  return {
    posts: new RowCache({
      table: PostTable,
      budgetBytes: budgets.posts,
      bytesOf: postBytes,
      async load(ids) {
        counters.postLoads += ids.length;
        const rows = await store.posts.byId(ids);
        for (const row of rows) row.json &&= toUtf8(row.json);
        return new Map(rows.map((row) => [row.id, row]));
      },
    }),

    profiles: new RowCache({
      budgetBytes: budgets.profiles,
      bytesOf: ({ idJson, open, closed }) => ROW_BYTES + idJson.length + open.length + closed.length,
      load: async (keys) =>
        new Map((await store.accounts.byKey(keys)).map((row) => [row.key, toProfile(row)])),
    }),

    tallies: new RowCache({
      budgetBytes: budgets.tallies,
      bytesOf: ({ json, reactions }) => ROW_BYTES + json.length + reactions.length * KIND_BYTES,
      async load(ids) {
        const rows = [...ids.map(emptyTally), ...(await store.reactions.tallies(ids))];
        return new Map(rows.map((row) => [row.post, toTally(row)]));
      },
    }),

    recentReactions: new RowCache({
      budgetBytes: budgets.recentReactions,
      bytesOf: recentBytes,
      load: async (accounts) => new Map(await Promise.all(accounts.map(recentReactions))),
    }),

    nameErasures: new RowCache({
      budgetBytes: budgets.nameErasures,
      bytesOf: () => NAME_ERASURE_BYTES,
      async load(keys) {
        const rows = await store.accounts.byKey(keys);
        const times = await store.erasures.timesOf(rows.map(({ name }) => name));
        // One that was erased meanwhile has lost its name, and no token is good for it.
        return new Map(rows.map(({ key, erased }, at) => [key, { timeMs: erased ? Infinity : times[at] }]));
      },
    }),

    unreadGroups: createUnreadGroups(store.notifications, budgets.unreadGroups),

    olderReactions: new RowCache({
      budgetBytes: budgets.olderReactions,
      bytesOf: (rows) => ROW_BYTES / 2 + rows.length * REACTION_BYTES,
      async load(keys) {
        const pairs = keys.map((key) => key.split(":") as [string, string]);
        const rows = await store.reactions.byAccountTo(
          pairs.map(([account, post]) => [Number(account), BigInt(post)]),
        );
        const found = grouped(rows, ({ account, post }) => reactionKey(account, post));
        return new Map(keys.map((key) => [key, found.get(key) ?? []]));
      },
    }),
  };
}
