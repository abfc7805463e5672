import type { AccountReader, AccountRow } from "../../ports/store.js";
import type { Dialect, Session } from "./driver.js";

type Integer = bigint | number;

export function accountReader(session: Pick<Session, "query">, dialect: Dialect): AccountReader {
  const follows = dialect.table("follows");

  async function select(column: "id" | "name", values: readonly (string | number)[]): Promise<AccountRow[]> {
    if (values.length === 0) return [];
    const rows = await session.query<[Integer, string, Integer, Integer, Integer, string | null]>(
      `select id, name, followers, following, posts, data from ${dialect.table("accounts")}
       where ${dialect.inList(column, "$1", column === "id" ? "bigint" : "text")}`,
      [dialect.list(values)],
    );
    return rows.map(([key, name, followers, following, posts, data]) => ({
      key: Number(key),
      name,
      followers: Number(followers),
      following: Number(following),
      posts: Number(posts),
      data,
    }));
  }

  return {
    byName: (names) => select("name", names),
    byKey: (keys) => select("id", keys),

    async isFollowing(follower, followee) {
      const rows = await session.query(
        `select 1 from ${follows} where follower = $1 and followee = $2 and since > 0`,
        [follower, followee],
      );
      return rows.length > 0;
    },

    async follows(account, direction, { after, upTo, order, limit }) {
      const [own, other] = direction === "followers" ? ["followee", "follower"] : ["follower", "followee"];
      // With the limit in sight and no statistics yet, Postgres would sort all the follows for each page.
      const rows = await session.query<[Integer, Integer]>(
        `select ${other}, since from ${follows} where ${own} = $1 and since > $2 and since <= $3
         order by since ${order === "latest" ? "desc" : "asc"} limit (select cast($4 as integer))`,
        [account, after, upTo, limit],
      );
      return rows.map(([key, since]) => [Number(key), Number(since)]);
    },

    async sources(reader) {
      // One statement, so one snapshot; one string, as a row each costs several times as much.
      const [row] = await session.query<[Integer, string | null]>(
        `select position,
           (select string_agg(cast(followee as text), ',') from ${follows} where follower = $1 and since > 0)
         from ${dialect.table("head")}`,
        [reader],
      );
      const [position, followed] = row as [Integer, string | null];
      const keys = JSON.parse(followed ? `[${reader},${followed}]` : `[${reader}]`) as number[];
      return { position: Number(position), sources: new Uint32Array(keys).sort() };
    },
  };
}
