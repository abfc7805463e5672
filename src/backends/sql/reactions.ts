import { LINK } from "../../model/relations.js";
import type { ReactionReader } from "../../ports/store.js";
import { encodeRows, rowsOf } from "./driver.js";
import { inRange, type Selector } from "./select.js";
import { REACTIONS, TALLIES } from "./tables.js";

export function reactionReader(select: Selector): ReactionReader {
  const { session, dialect } = select;
  const wanted = { at: "bigint", post: "bigint", author: "bigint", kind: "text" } as const;
  // The whole key is written as a range and an order, which keeps the planner walking its index.
  const reactors = `
    select at, (
      select string_agg(cast(account as text), ',') from (
        select account from ${dialect.table("reactions")} as given
        where post_id between wanted.post and wanted.post and (post_id, kind, since) > (wanted.post, wanted.kind, 0)
        and (post_id, kind) <= (wanted.post, wanted.kind) and coalesce((
          select max(case when link.kind in (${LINK.block}, ${LINK.blockedBy}) then link.since end)
          from ${dialect.table("links")} as link where link.actor = wanted.author and link.target = given.account
        ), 0) = 0
        order by post_id, kind, since limit (select cast($2 as integer))
      ) as first
    ) from ${rowsOf(dialect, "$1", wanted)} as wanted`;
  return {
    async reactors(queries) {
      const found: number[][] = [];
      // SQLite takes one limit for a whole statement.
      for (const limit of new Set(queries.map((query) => query[3]))) {
        const rows = queries.flatMap(([post, author, kind, most], at) =>
          most === limit ? [[at, post, author, kind]] : [],
        );
        for (const [at, keys] of await session.query(reactors, [encodeRows(rows), limit]))
          found[Number(at)] = JSON.parse(`[${keys ?? ""}]`);
      }
      return found;
    },

    tallies: (posts) => select.whereIn(TALLIES, "post_id", posts),

    toPost(post, kind, range) {
      const [within, parameters] = inRange(range, kind === undefined ? undefined : ["kind", "$5"]);
      return select.where(REACTIONS, `post_id = $4 and ${within}`, [
        ...parameters,
        post,
        ...(kind === undefined ? [] : [kind]),
      ]);
    },

    byAccount: (account, limit) =>
      select.where(REACTIONS, "account = $1 and since > 0 order by post_id desc limit $2", [account, limit]),

    async byAccountTo(pairs) {
      const rows = await select.matching(REACTIONS, { account: "bigint", post_id: "bigint" }, pairs);
      return rows.filter(({ since }) => since > 0);
    },
  };
}
