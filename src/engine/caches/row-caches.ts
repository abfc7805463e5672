import type { AccountKey } from "../../model/change.js";
import { BOTTOM, type PostId } from "../../model/post-id.js";
import {
  type AccountRow,
  emptyTally,
  type PostRow,
  type ReactionRow,
  type TallyRow,
} from "../../ports/rows.js";
import type { Context } from "../context.js";
import { RowCache } from "./row-cache.js";

/** The part of an account that a post does not change. */
export interface ProfileRow {
  /** The account's id, as a JSON string. */
  idJson: string;
  private: boolean;
  /** JSON, or undefined if there is none. */
  data: string | undefined;
}

export interface Tally extends TallyRow {
  /** The fields that it adds to a post. */
  json: string;
}

/** An account's own reactions to the newest posts that it has reacted to; complete from the floor up. */
export interface RecentReactions {
  byPost: Map<PostId, ReactionRow[]>;
  floor: PostId;
}

export interface RowCaches {
  posts: RowCache<PostId, PostRow>;
  profiles: RowCache<AccountKey, ProfileRow>;
  tallies: RowCache<PostId, Tally>;
  recentReactions: RowCache<AccountKey, RecentReactions>;
  /** For posts below that floor, under `reactionKey`. */
  olderReactions: RowCache<string, ReactionRow[]>;
}

const SIDE_BUDGET_BYTES = 32 * 1024 * 1024;
const ROW_BYTES = 250;
const RECENT_REACTIONS = 200;

export const reactionKey = (account: AccountKey, post: PostId | string): string => `${account}:${post}`;

/** A string takes two bytes a character as soon as one of them needs it. */
function bytesOfText(text: string | null | undefined): number {
  return text ? text.length * (/[^\0-\xff]/.test(text) ? 2 : 1) : 0;
}

function grouped<Key>(rows: ReactionRow[], keyOf: (row: ReactionRow) => Key): Map<Key, ReactionRow[]> {
  const groups = new Map<Key, ReactionRow[]>();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return groups;
}

function toTally(row: TallyRow): Tally {
  const counts = {
    reactions: Object.fromEntries(row.reactions),
    replyCount: row.replies,
    repostCount: row.reposts,
  };
  return { ...row, json: JSON.stringify(counts).slice(1, -1) };
}

export function createRowCaches({ store, settings, counters }: Context): RowCaches {
  async function recentReactions(account: AccountKey): Promise<[AccountKey, RecentReactions]> {
    const rows = await store.reactions.byAccount(account, RECENT_REACTIONS);
    // The limit may have cut the oldest post's reactions short.
    const floor = rows.length < RECENT_REACTIONS ? BOTTOM : (rows.at(-1) as ReactionRow).post + 1n;
    return [account, { byPost: grouped(rows, ({ post }) => post), floor }];
  }

  return {
    posts: new RowCache({
      budgetBytes: settings.postCacheMemory,
      bytesOf: ({ json, thread }) =>
        ROW_BYTES + bytesOfText(json) + (thread?.audiences.length ?? 0) * ROW_BYTES,
      async load(ids) {
        counters.postLoads += ids.length;
        return new Map((await store.posts.byId(ids)).map((row) => [row.id, row]));
      },
    }),

    profiles: new RowCache({
      budgetBytes: SIDE_BUDGET_BYTES,
      bytesOf: ({ data }) => ROW_BYTES + bytesOfText(data),
      load: async (keys) =>
        new Map((await store.accounts.byKey(keys)).map((row) => [row.key, toProfile(row)])),
    }),

    tallies: new RowCache({
      budgetBytes: SIDE_BUDGET_BYTES,
      bytesOf: ({ json }) => ROW_BYTES + 2 * json.length,
      async load(ids) {
        const rows = [...ids.map(emptyTally), ...(await store.reactions.tallies(ids))];
        return new Map(rows.map((row) => [row.post, toTally(row)]));
      },
    }),

    recentReactions: new RowCache({
      budgetBytes: SIDE_BUDGET_BYTES,
      bytesOf: ({ byPost }) => ROW_BYTES * (1 + byPost.size),
      load: async (accounts) => new Map(await Promise.all(accounts.map(recentReactions))),
    }),

    olderReactions: new RowCache({
      budgetBytes: SIDE_BUDGET_BYTES,
      bytesOf: (rows) => ROW_BYTES * (1 + rows.length),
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

export function toProfile(row: Pick<AccountRow, "name" | "private" | "data">): ProfileRow {
  return {
    idJson: JSON.stringify(row.name),
    private: row.private,
    data: row.data && row.data !== "null" ? row.data : undefined,
  };
}
