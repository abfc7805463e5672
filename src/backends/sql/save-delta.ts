import { isJob, laneOf, ownerOf } from "../../model/change.js";
import type { Delta, RowChange, StoredPost } from "../../ports/store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session } from "./driver.js";
import { appendCommit } from "./log.js";

interface Layout<Stored> {
  table: string;
  key: Record<string, "bigint">;
  /** The columns that an update may change, after the key. */
  changing: Record<string, "bigint" | "text">;
  /** The columns that are set once, last. */
  fixed: string[];
  toRow(stored: Stored): Row;
}

const ACCOUNTS: Layout<Delta["accounts"][number]["after"]> = {
  table: "accounts",
  key: { id: "bigint" },
  changing: { followers: "bigint", following: "bigint", posts: "bigint", data: "text" },
  fixed: ["name"],
  toRow: ({ key, followers, following, posts, data, name }) => [key, followers, following, posts, data, name],
};

const FOLLOWS: Layout<Delta["follows"][number]["after"]> = {
  table: "follows",
  key: { follower: "bigint", followee: "bigint" },
  changing: { since: "bigint" },
  fixed: [],
  toRow: ({ follower, followee, since }) => [follower, followee, since],
};

const POSTS: Layout<StoredPost> = {
  table: "posts",
  key: { id: "bigint" },
  changing: { body: "text", digest: "text", type: "text", feeds: "text" },
  fixed: ["author", "arrival", "alias"],
  toRow: ({ id, json, digest, type, feeds, author, arrival, alias }) => [
    id,
    json,
    digest,
    type,
    feeds.length > 0 ? JSON.stringify(feeds) : null,
    author,
    arrival,
    alias,
  ],
};

async function saveRows<Stored>(
  session: Session,
  dialect: Dialect,
  { table, key, changing, fixed, toRow }: Layout<Stored>,
  changes: readonly RowChange<Stored>[],
): Promise<void> {
  const columns = { ...key, ...changing };
  const names = Object.keys(columns);
  const added: Row[] = [];
  const updated: Row[] = [];
  for (const { before, after } of changes) {
    if (before) updated.push(toRow(after).slice(0, names.length));
    else added.push(toRow(after));
  }
  if (added.length > 0) await session.insert(table, [...names, ...fixed], added);
  if (updated.length === 0) return;
  const assignments = Object.keys(changing).map((name) => `${name} = changed.${name}`);
  const matches = Object.keys(key).map((name) => `stored.${name} = changed.${name}`);
  await session.query(
    `update ${dialect.table(table)} as stored set ${assignments.join(", ")}
     from ${rowsOf(dialect, "$1", columns)} as changed where ${matches.join(" and ")}`,
    [encodeRows(updated)],
  );
}

async function saveEntries(session: Session, dialect: Dialect, posts: Delta["posts"]): Promise<void> {
  const added: Row[] = [];
  const removed: Row[] = [];
  for (const { before, after } of posts) {
    if (!before && after.json) {
      for (const source of [after.author, ...after.feeds]) added.push([source, after.id, after.arrival]);
    } else if (before?.json && !after.json) {
      for (const source of [before.author, ...before.feeds]) removed.push([source, before.id]);
    }
  }
  if (added.length > 0) await session.insert("entries", ["source", "post_id", "arrival"], added);
  if (removed.length === 0) return;
  await session.query(
    `delete from ${dialect.table("entries")}
     where (source, post_id) in ${rowsOf(dialect, "$1", { carrier: "bigint", post: "bigint" })}`,
    [encodeRows(removed)],
  );
}

/** `keepJobs` is whether any process uses a shared cache, whatever this one does. */
export async function saveDelta(
  session: Session,
  dialect: Dialect,
  delta: Delta,
  keepJobs: boolean,
): Promise<void> {
  const { head, changes } = delta;
  await saveRows(session, dialect, ACCOUNTS, delta.accounts);
  await saveRows(session, dialect, FOLLOWS, delta.follows);
  await saveRows(session, dialect, POSTS, delta.posts);
  await saveEntries(session, dialect, delta.posts);
  const jobs = keepJobs ? changes.filter(isJob) : [];
  if (jobs.length > 0) {
    await session.insert(
      "jobs",
      ["position", "lane", "owner", "time_ms", "body"],
      jobs.map((job) => [job.position, laneOf(job), ownerOf(job), head.timeMs, JSON.stringify(job)]),
    );
  }
  await appendCommit(session, dialect, head, changes);
}
