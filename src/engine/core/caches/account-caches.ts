import pLimit from "p-limit";
import type { AccountKey } from "../../../model/change.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { toUtf8, type Utf8 } from "../../../model/utf8.js";
import { type AccountRow, emptyTally, type ReactionRow, type TallyRow } from "../../../ports/rows.js";
import type { AccountReader } from "../../../ports/store.js";
import { cacheBudgets } from "../../../settings/budgets.js";
import { createUnreadGroups, type UnreadStretch } from "../../features/notifications/unread-groups.js";
import {
  createReactorCaches,
  nextSerial,
  type ReactorCaches,
} from "../../features/reactions/reactor-caches.js";
import { profileJson } from "../../rules/profile-json.js";
import type { Context } from "../parts.js";
import { Generations } from "./generations.js";
import { createPostCaches, type PostCaches } from "./post-caches.js";
import { ROW_BYTES, RowCache } from "./row-cache.js";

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

export type Relations = Awaited<ReturnType<AccountReader["sources"]>>;

export interface RowCaches extends PostCaches, ReactorCaches {
  /** Of readers that have no inbox to keep them with. */
  relations: RowCache<AccountKey, Relations>;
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

const REACTION_BYTES = 300;
const KIND_BYTES = 110;
const NAME_ERASURE_BYTES = 80;
/** So that a cold start cannot swamp the store. */
const CONCURRENT_RELATION_LOADS = 8;
const RECENT_REACTIONS = 200;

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

function toProfile(row: AccountRow): ProfileRow {
  const idJson = JSON.stringify(row.name);
  const field = (open: boolean): Utf8 => toUtf8(`${idJson}:${profileJson(row, open)}`);
  return { idJson, private: row.private, changed: row.changed, open: field(true), closed: field(false) };
}

/** The fields that a post's counts add to it. */
export function tallyJson({ replies, reposts, reactions }: TallyRow): Utf8 {
  const counts = { reactions: Object.fromEntries(reactions), replyCount: replies, repostCount: reposts };
  return toUtf8(JSON.stringify(counts).slice(1, -1));
}

function toTally(row: TallyRow): Tally {
  // Written out: a spread would give each tally a shape of its own, and make every read of one slow.
  const { post, replies, reposts, reactions, changed = 0 } = row;
  return { post, replies, reposts, reactions, changed, serial: nextSerial(), json: tallyJson(row) };
}

export function createRowCaches({ store, settings, counters }: Context): RowCaches {
  async function recentReactions(account: AccountKey): Promise<[AccountKey, RecentReactions]> {
    const rows = await store.reactions.byAccount(account, RECENT_REACTIONS);
    // The limit may have cut the oldest post's reactions short.
    const floor = rows.length < RECENT_REACTIONS ? BOTTOM : (rows.at(-1) as ReactionRow).post + 1n;
    return [account, { byPost: grouped(rows, ({ post }) => post), floor }];
  }

  const budgets = cacheBudgets(settings);
  const fewAtOnce = pLimit(CONCURRENT_RELATION_LOADS);
  return {
    ...createPostCaches(store.posts, counters, budgets.posts),
    ...createReactorCaches(store, budgets),

    relations: new RowCache({
      table: new Generations(budgets.relations, ({ sources }) => ROW_BYTES + sources.byteLength),
      load: async (readers) =>
        new Map(
          await fewAtOnce.map(readers, async (key) => [key, await store.accounts.sources(key)] as const),
        ),
    }),

    profiles: new RowCache({
      table: new Generations(
        budgets.profiles,
        ({ idJson, open, closed }) => ROW_BYTES + idJson.length + open.length + closed.length,
      ),
      load: async (keys) =>
        new Map((await store.accounts.byKey(keys)).map((row) => [row.key, toProfile(row)])),
    }),

    tallies: new RowCache({
      table: new Generations(
        budgets.tallies,
        ({ json, reactions }) => ROW_BYTES + json.length + reactions.length * KIND_BYTES,
      ),
      async load(ids) {
        const rows = [...ids.map(emptyTally), ...(await store.reactions.tallies(ids))];
        return new Map(rows.map((row) => [row.post, toTally(row)]));
      },
    }),

    recentReactions: new RowCache({
      table: new Generations(budgets.recentReactions, recentBytes),
      load: async (accounts) => new Map(await Promise.all(accounts.map(recentReactions))),
    }),

    nameErasures: new RowCache({
      table: new Generations(budgets.nameErasures, () => NAME_ERASURE_BYTES),
      async load(keys) {
        const rows = await store.accounts.byKey(keys);
        const times = await store.erasures.timesOf(rows.map(({ name }) => name));
        // One that was erased meanwhile has lost its name, and no token is good for it.
        return new Map(rows.map(({ key, erased }, at) => [key, { timeMs: erased ? Infinity : times[at] }]));
      },
    }),

    unreadGroups: createUnreadGroups(store.notifications, budgets.unreadGroups),

    olderReactions: new RowCache({
      table: new Generations(budgets.olderReactions, (rows) => ROW_BYTES / 2 + rows.length * REACTION_BYTES),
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
