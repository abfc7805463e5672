import type { AccountKey } from "../../model/change.js";
import type { ErasedName } from "../../model/erased-name.js";
import type { PostId } from "../../model/post-id.js";
import type { LinkKind } from "../../model/relations.js";
import type { Visibility } from "../../model/types.js";
import type {
  AccountRow,
  ErasureRow,
  LinkRow,
  PostRow,
  ReactionRow,
  RepostRow,
  StoredPost,
  TallyRow,
  Thread,
} from "../../ports/rows.js";
import type { Row } from "./driver.js";

type Columns = Record<string, "bigint" | "text">;

/** How one kind of row lies in its table. Its columns come in this order: key, changing, fixed. */
export interface Table<Stored> {
  name: string;
  key: Columns;
  changing: Columns;
  /** Set once. */
  fixed: string[];
  toRow(stored: Stored): Row;
  fromRow(row: Row): Stored;
}

export function columnsOf({
  key,
  changing,
  fixed,
}: Pick<Table<unknown>, "key" | "changing" | "fixed">): string[] {
  return [...Object.keys(key), ...Object.keys(changing), ...fixed];
}

export const ACCOUNTS: Table<AccountRow> = {
  name: "accounts",
  key: { id: "bigint" },
  changing: {
    followers: "bigint",
    following: "bigint",
    posts: "bigint",
    standing: "bigint",
    name: "text",
    data: "text",
    private: "bigint",
    private_set: "bigint",
    erased: "bigint",
    pin: "text",
    changed: "bigint",
  },
  fixed: [],
  toRow: (row) => [
    row.key,
    row.followers,
    row.following,
    row.posts,
    row.standing,
    row.name,
    row.data,
    Number(row.private),
    Number(row.privateSet),
    Number(row.erased),
    row.pin,
    row.changed,
  ],
  fromRow: (row) => ({
    key: Number(row[0]),
    followers: Number(row[1]),
    following: Number(row[2]),
    posts: Number(row[3]),
    standing: Number(row[4]),
    name: row[5] as string,
    data: row[6] as string | null,
    private: Boolean(row[7]),
    privateSet: Boolean(row[8]),
    erased: Boolean(row[9]),
    pin: row[10] as AccountRow["pin"],
    changed: Number(row[11]),
  }),
};

/**
 * A query that walks an account's links must say this, or that `since` is above 0, for Postgres to give it an index.
 * It is not a range, as SQLite would seek by that.
 */
export const ANY_LINK = "since <> -1";

export const LINKS: Table<LinkRow> = {
  name: "links",
  key: { actor: "bigint", target: "bigint", kind: "bigint" },
  changing: { since: "bigint" },
  fixed: [],
  toRow: ({ actor, target, kind, since }) => [actor, target, kind, since],
  fromRow: (row) => ({
    actor: Number(row[0]),
    target: Number(row[1]),
    kind: Number(row[2]) as LinkKind,
    since: Number(row[3]),
  }),
};

export const REACTIONS: Table<ReactionRow> = {
  name: "reactions",
  key: { account: "bigint", post_id: "bigint", kind: "text" },
  changing: { since: "bigint" },
  fixed: ["author"],
  toRow: ({ account, post, kind, since, author }) => [account, post, kind, since, author],
  fromRow: (row) => ({
    account: Number(row[0]),
    post: row[1] as PostId,
    kind: row[2] as string,
    since: Number(row[3]),
    author: Number(row[4]),
  }),
};

export const TALLIES: Table<TallyRow> = {
  name: "tallies",
  key: { post_id: "bigint" },
  changing: { counts: "text" },
  fixed: [],
  toRow: ({ post, ...counts }) => [post, JSON.stringify(counts)],
  fromRow: (row) => ({ post: row[0] as PostId, ...JSON.parse(row[1] as string) }),
};

export const ERASED_NAMES: Table<ErasedName> = {
  name: "erased_names",
  key: { hash: "text" },
  changing: { time_ms: "bigint", private: "bigint" },
  fixed: [],
  toRow: (row) => [row.hash, row.timeMs, Number(row.private)],
  fromRow: (row) => ({ hash: row[0] as string, timeMs: Number(row[1]), private: Boolean(row[2]) }),
};

export const ERASURES: Table<ErasureRow> = {
  name: "erasures",
  key: { account: "bigint" },
  changing: { purged: "bigint" },
  fixed: ["name", "position"],
  toRow: (row) => [row.account, Number(row.purged), row.name, row.position],
  fromRow: (row) => ({
    account: Number(row[0]),
    purged: Boolean(row[1]),
    name: row[2] as string,
    position: Number(row[3]),
  }),
};

export const REPOSTS: Table<RepostRow> = {
  name: "reposts",
  key: { original: "bigint", share: "bigint", post_id: "bigint" },
  changing: {},
  fixed: ["carriers"],
  toRow: ({ original, share, post, carriers }) => [original, share, post, JSON.stringify(carriers)],
  fromRow: (row) => ({
    original: row[0] as PostId,
    share: row[1] as bigint,
    post: row[2] as PostId,
    // Those that came from format 1 may name the author twice.
    carriers: [...new Set<AccountKey>(JSON.parse(row[3] as string))],
  }),
};

const NO_FEEDS: readonly AccountKey[] = [];

/** What a read needs of a post, with this expression for its body. */
export function postRowColumns(body: string): string {
  return `id, ${body}, type, feeds, changed, author, arrival, visibility, thread, closed_to`;
}

export function toPostRow([
  id,
  json,
  type,
  feeds,
  changed,
  author,
  arrival,
  visibility,
  thread,
  closedTo,
]: Row): PostRow {
  return {
    id: id as PostId,
    json: json as string | null,
    type: type as string | null,
    feeds: feeds ? (JSON.parse(feeds as string) as AccountKey[]) : NO_FEEDS,
    changed: Number(changed),
    author: Number(author),
    arrival: Number(arrival),
    visibility: (visibility ?? "public") as Visibility,
    thread: thread ? (JSON.parse(thread as string) as Thread) : null,
    closedTo: closedTo ? (JSON.parse(closedTo as string) as AccountKey[]) : undefined,
  };
}

export const POSTS: Table<StoredPost> = {
  name: "posts",
  key: { id: "bigint" },
  changing: {
    alias: "text",
    digest: "text",
    reply_to: "bigint",
    repost_of: "bigint",
    body: "text",
    type: "text",
    feeds: "text",
    changed: "bigint",
  },
  fixed: ["author", "arrival", "visibility", "thread", "closed_to", "thread_order"],
  toRow: (row) => [
    row.id,
    row.alias,
    row.digest,
    row.json && row.thread?.parent.as === "reply" ? BigInt(row.thread.parent.id) : null,
    row.json && row.thread && row.thread.parent.as !== "reply" ? BigInt(row.thread.parent.id) : null,
    row.json,
    row.type,
    row.feeds.length > 0 ? JSON.stringify(row.feeds) : null,
    row.changed,
    row.author,
    row.arrival,
    row.visibility === "public" ? null : row.visibility,
    row.thread && JSON.stringify(row.thread),
    row.closedTo ? JSON.stringify(row.closedTo) : null,
    row.thread?.order ?? null,
  ],
  fromRow: ([id = null, alias, digest, , , ...rest]) => ({
    ...toPostRow([id, ...rest]),
    alias: alias as string | null,
    digest: digest as string | null,
  }),
};
