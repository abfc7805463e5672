import { firstIdAt, type PostId } from "../../model/post-id.js";
import type { StoredPost, WriteTransaction } from "../../ports/store.js";
import { accountReader } from "./accounts.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session } from "./driver.js";
import { lockHead } from "./log.js";
import { POST_COLUMNS, type PostColumns, toPostRow } from "./posts.js";
import { saveDelta } from "./save-delta.js";

type StoredColumns = [...PostColumns, alias: string | null, digest: string | null];

function toStoredPost(row: StoredColumns): StoredPost {
  return { ...toPostRow(row), alias: row[6], digest: row[7] };
}

export async function beginWrite(session: Session, dialect: Dialect): Promise<WriteTransaction> {
  const { epoch, ...head } = await lockHead(session, dialect);
  const accounts = accountReader(session, dialect);
  const posts = dialect.table("posts");

  async function lookUp<Result extends Row>(sql: string, keys: readonly Row[]): Promise<Result[]> {
    return keys.length === 0 ? [] : session.query<Result>(sql, [encodeRows(keys)]);
  }

  // "cross join" makes SQLite walk the keys and probe the table, never the reverse.
  return {
    head,
    accountsByName: accounts.byName,
    accountsByKey: accounts.byKey,

    async postsById(ids) {
      if (ids.length === 0) return [];
      const rows = await session.query<StoredColumns>(
        `select ${POST_COLUMNS}, alias, digest from ${posts} where ${dialect.inList("id", "$1", "bigint")}`,
        [dialect.list(ids)],
      );
      return rows.map(toStoredPost);
    },

    async postsByAlias(aliases) {
      const rows = await lookUp<StoredColumns>(
        `select ${POST_COLUMNS}, alias, digest
         from ${rowsOf(dialect, "$1", { owner: "bigint", name: "text" })} as wanted cross join ${posts}
         where author = wanted.owner and alias = wanted.name`,
        aliases,
      );
      return rows.map(toStoredPost);
    },

    async follows(pairs) {
      const rows = await lookUp(
        `select follower, followee, since
         from ${rowsOf(dialect, "$1", { reader: "bigint", source: "bigint" })} as wanted
         cross join ${dialect.table("follows")}
         where follower = wanted.reader and followee = wanted.source`,
        pairs,
      );
      return rows.map((row) => ({
        follower: Number(row[0]),
        followee: Number(row[1]),
        since: Number(row[2]),
      }));
    },

    async lastIds(timesMs) {
      const rows = await lookUp<[PostId | null]>(
        `select (select max(id) from ${posts} where id >= wanted.low and id < wanted.high)
         from ${rowsOf(dialect, "$1", { low: "bigint", high: "bigint" })} as wanted`,
        timesMs.map((timeMs) => [firstIdAt(timeMs), firstIdAt(timeMs + 1)]),
      );
      return rows.flatMap(([id]) => id ?? []);
    },

    save: (delta) => saveDelta(session, dialect, delta, epoch !== null),
  };
}
