import { firstIdAt, type PostId } from "../../model/post-id.js";
import type { WriteTransaction } from "../../ports/write-transaction.js";
import { type Dialect, encodeRows, rowsOf, type Session } from "./driver.js";
import { erasedNames } from "./erasures.js";
import { lockHead } from "./log.js";
import { saveDelta } from "./save-delta.js";
import { Selector } from "./select.js";
import { ACCOUNTS, LINKS, POSTS, REACTIONS, TALLIES } from "./tables.js";

export async function beginWrite(session: Session, dialect: Dialect): Promise<WriteTransaction> {
  const { epoch, ...head } = await lockHead(session, dialect);
  const select = new Selector(session, dialect);
  return {
    head,
    accountsByName: (names) => select.whereIn(ACCOUNTS, "name", names),
    accountsByKey: (keys) => select.whereIn(ACCOUNTS, "id", keys),
    erasedNames: (names) => erasedNames(session, dialect, names),
    postsById: (ids) => select.whereIn(POSTS, "id", ids),
    postsByAlias: (aliases) => select.matching(POSTS, { author: "bigint", alias: "text" }, aliases),
    links: (pairs) => select.matching(LINKS, { actor: "bigint", target: "bigint" }, pairs),
    reactions: (keys) => select.matching(REACTIONS, REACTIONS.key, keys),
    tallies: (posts) => select.whereIn(TALLIES, "post_id", posts),

    async lastIds(timesMs) {
      if (timesMs.length === 0) return [];
      const rows = await session.query<[PostId | null]>(
        `select (select max(id) from ${dialect.table("posts")} where id >= wanted.low and id < wanted.high)
         from ${rowsOf(dialect, "$1", { low: "bigint", high: "bigint" })} as wanted`,
        [encodeRows(timesMs.map((timeMs) => [firstIdAt(timeMs), firstIdAt(timeMs + 1)]))],
      );
      return rows.flatMap(([id]) => id ?? []);
    },

    save: (delta) => saveDelta(session, dialect, delta, epoch !== null),
  };
}
