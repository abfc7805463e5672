import type { SortedIds } from "../../model/id-window.js";
import { BOTTOM, type PostId } from "../../model/post-id.js";
import type { Arrival, PostReader } from "../../ports/store.js";
import { type Driver, encodeRows, rowsOf, type Value } from "./driver.js";
import { postRowColumns, toPostRow } from "./tables.js";

export function postReader(driver: Driver): PostReader {
  const { dialect } = driver;
  const posts = dialect.table("posts");
  const listed = `from ${posts} where ${dialect.inList("id", "$1", "bigint")}`;
  // Neither database reads a long value in order to give its length in bytes.
  const body = "case when octet_length(body) > $2 then cast(octet_length(body) as text) else body end";
  const byId = `select ${postRowColumns(body)} ${listed}`;
  const replies = `from ${posts} where reply_to = $1`;
  // Unlike `exists`, this is one probe of the index for each post, whatever the planner believes.
  const firstRepost = `(select 1 from ${posts} as repost where repost.repost_of between post.id and post.id
    order by repost.repost_of limit 1)`;

  async function newest(sql: string, of: Value, below: PostId, limit: number): Promise<SortedIds> {
    const rows = await driver.query<[PostId]>(sql, [of, below, limit]);
    const ids = new BigInt64Array(rows.length);
    let size = 0;
    for (let at = rows.length - 1; at >= 0; at--) {
      const [id] = rows[at] as [PostId];
      if (size === 0 || ids[size - 1] !== id) ids[size++] = id;
    }
    return { ids, size, floor: rows.length < limit ? BOTTOM : (ids[0] as PostId) };
  }

  async function arrivals(sql: string, parameters: Value[]): Promise<Arrival[]> {
    return (await driver.query<[PostId, bigint]>(sql, parameters)).map(([id, arrival]) => [
      id,
      Number(arrival),
    ]);
  }

  return {
    async byId(ids, mostBytes = 2 ** 30) {
      return (await driver.query(byId, [dialect.list(ids), mostBytes])).map(toPostRow);
    },

    async idByAlias(author, alias) {
      const sql = `select id from ${posts} where author = $1 and alias = $2`;
      return (await driver.query<[PostId]>(sql, [author, alias]))[0]?.[0];
    },

    async reposted(ids) {
      const sql = `select id from ${rowsOf(dialect, "$1", { id: "bigint" })} as post where ${firstRepost} is not null`;
      return (await driver.query<[PostId]>(sql, [encodeRows(ids.map((id) => [id]))])).flat();
    },

    async reposts(parents, after, limit) {
      // With no statistics yet, the order and the hidden limit keep Postgres from scanning all posts.
      const sql = `select id, repost_of, thread_order, author, feeds, ${firstRepost} from ${posts} as post
        where ${dialect.inList("repost_of", "$1", "bigint")} and repost_of is not null and thread_order > $2
        order by repost_of, thread_order limit (select cast($3 as integer))`;
      const rows = await driver.query(sql, [dialect.list(parents), after, limit]);
      return rows.map(([id, parent, order, author, feeds, first]) => ({
        id: id as PostId,
        parent: parent as PostId,
        order: Number(order),
        author: Number(author),
        feeds: feeds ? JSON.parse(feeds as string) : [],
        reposted: first !== null,
      }));
    },

    async stranding(limit) {
      const sql = `select post_id from ${dialect.table("strandings")} order by post_id limit $1`;
      return (await driver.query<[PostId]>(sql, [limit])).flat();
    },

    async heads(after, limit) {
      const rows = await driver.query<[bigint, PostId | null]>(
        `select id, (select max(post_id) from ${dialect.table("entries")} where source = account.id)
         from ${dialect.table("accounts")} as account where id > $1 order by id limit $2`,
        [after, limit],
      );
      return rows.map(([account, newest]) => [Number(account), newest]);
    },

    aliases: (ids) => driver.query(`select id, alias ${listed} and alias is not null`, [dialect.list(ids)]),

    newest: (sources, below, limit) =>
      newest(dialect.newestEntries, dialect.list(Array.from(sources)), below, limit),

    arrivals: (sources, ...range) =>
      arrivals(dialect.arrivingEntries, [dialect.list(Array.from(sources)), ...range]),

    // Ordering by reply_to as well keeps Postgres from walking all posts by id in the hope of meeting replies.
    newestReplies: (parent, below, limit) =>
      newest(
        `select id from ${posts} where reply_to between $1 and $1 and (reply_to, id) < ($1, $2)
         order by reply_to desc, id desc limit (select cast($3 as integer))`,
        parent,
        below,
        limit,
      ),

    replyArrivals: (...parameters) =>
      arrivals(
        `select id, arrival ${replies} and arrival > $2 and arrival <= $3 order by arrival limit $4`,
        parameters,
      ),
  };
}
