import type { PostId } from "../../model/post-id.js";
import type { DumpChunk } from "../../ports/store.js";
import type { Driver, Row, Session, Value } from "./driver.js";

const CHUNK_ROWS = 1_000;

/** Pages by key. The query's first columns are that key, and its parameters the last one seen. */
async function* pages<Result extends Row>(
  session: Pick<Session, "query">,
  sql: string,
  start: Value[],
): AsyncIterable<Result[]> {
  for (let last = start; ; ) {
    const rows = await session.query<Result>(`${sql} limit ${CHUNK_ROWS}`, last);
    if (rows.length > 0) yield rows;
    if (rows.length < CHUNK_ROWS) return;
    last = (rows.at(-1) as Result).slice(0, start.length);
  }
}

export async function* dump(driver: Driver): AsyncIterable<DumpChunk> {
  const { table } = driver.dialect;
  const nameOf = (column: string): string =>
    `(select name from ${table("accounts")} as a where a.id = ${column})`;
  const snapshot = await driver.snapshot();
  try {
    const accounts = `select id, name, data from ${table("accounts")} where id > $1 and data is not null order by id`;
    for await (const rows of pages<[bigint, string, string]>(snapshot, accounts, [0])) {
      yield { accounts: rows.map(([, name, data]) => ({ name, data })) };
    }

    // Each reader's follows in the order that it made them, which an import then keeps.
    const follows = `
      select follower, since, followee, ${nameOf("follower")}, ${nameOf("followee")} from ${table("follows")}
      where follower >= $1 and (follower, since, followee) > ($1, $2, $3) order by follower, since, followee`;
    for await (const rows of pages<[bigint, bigint, bigint, string, string]>(snapshot, follows, [0, 0, 0])) {
      yield {
        follows: rows.map(([, since, , follower, followee]) => ({
          follower,
          followee,
          since: Number(since),
        })),
      };
    }

    const posts = `select id, ${nameOf("author")}, alias, body from ${table("posts")} where id > $1 order by id`;
    for await (const rows of pages<[PostId, string, string | null, string | null]>(snapshot, posts, [-1])) {
      yield { posts: rows.map(([id, author, alias, json]) => ({ id, author, alias, json })) };
    }
  } finally {
    await snapshot.close();
  }
}
