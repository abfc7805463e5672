import type { AccountKey } from "../../model/change.js";
import { BOTTOM, type PostId } from "../../model/post-id.js";
import type { PostReader, PostRow } from "../../ports/store.js";
import type { Driver, Value } from "./driver.js";

export const POST_COLUMNS = "id, author, feeds, type, arrival, body";

export type PostColumns = [PostId, bigint | number, string | null, string | null, bigint, string | null];

const NO_FEEDS: readonly AccountKey[] = [];

export function toPostRow([id, author, feeds, type, arrival, json]: [...PostColumns, ...Value[]]): PostRow {
  return {
    id,
    author: Number(author),
    feeds: feeds ? (JSON.parse(feeds) as AccountKey[]) : NO_FEEDS,
    type,
    arrival: Number(arrival),
    json,
  };
}

export function postReader(driver: Driver): PostReader {
  const { dialect } = driver;
  const posts = dialect.table("posts");
  const byId = `select ${POST_COLUMNS} from ${posts} where ${dialect.inList("id", "$1", "bigint")}`;
  return {
    async byId(ids) {
      return (await driver.query<PostColumns>(byId, [dialect.list(ids)])).map(toPostRow);
    },

    async idByAlias(author, alias) {
      const rows = await driver.query<[PostId]>(`select id from ${posts} where author = $1 and alias = $2`, [
        author,
        alias,
      ]);
      return rows[0]?.[0];
    },

    async newest(sources, below, limit) {
      const list = dialect.list(Array.from(sources));
      const rows = await driver.query<[PostId]>(dialect.newestEntries, [list, below, limit]);
      const ids = new BigInt64Array(rows.length);
      let size = 0;
      for (let at = rows.length - 1; at >= 0; at--) {
        const [id] = rows[at] as [PostId];
        if (size === 0 || ids[size - 1] !== id) ids[size++] = id;
      }
      return { ids, size, floor: rows.length < limit ? BOTTOM : (ids[0] as PostId) };
    },

    async arrivals(sources, after, upTo, limit) {
      const list = dialect.list(Array.from(sources));
      const rows = await driver.query<[PostId, bigint]>(dialect.arrivingEntries, [list, after, upTo, limit]);
      return rows.map(([id, arrival]) => [id, Number(arrival)]);
    },
  };
}
