import { LINK } from "../../model/relations.js";
import type { ReactionReader } from "../../ports/store.js";
import { encodeRows, rowsOf } from "./driver.js";
import { inRange, type Selector } from "./select.js";
import { REACTIONS, TALLIES } from "./tables.js";

export function reactionReader(select: Selector): ReactionReader {
  const { session, dialect } = select;
  const wanted = { at: "bigint", post: "bigint", author: "bigint", kind: "text", up_to: "bigint" } as const;
  // As in `inRange`, the kind is part of the range and the order, which keeps the planner on its index. Postgres takes
  // "<>" to pass most rows, and so expects to stop early.
  const reactors = `
    select at, (
      select string_agg(cast(account as text), ',') from (
        select account from ${dialect.table("reactions")} as given
        where post_id = wanted.post and (kind, since) > (wanted.kind, 0) and kind <= wanted.kind
          and since + 0 <= up_to and 1 <> (
          select coalesce(max(case when link.kind in (${LINK.block}, ${LINK.blockedBy}) and link.since > 0 then 1 end), 0)
          from ${dialect.table("links")} as link where link.actor = wanted.author and link.target = given.account
        )
        order by kind, since limit (select cast($2 as integer))
      ) as first
    ) from ${rowsOf(dialect, "$1", wanted)} as wanted`;
  return {
    async reactors(queries) {
      const found: number[][] = [];
      // SQLite takes one limit for a whole statement.
      for (const limit of new Set(queries.map((query) => query[3]))) {
        const rows = queries.flatMap(([post, author, kind, most, upTo = Number.MAX_SAFE_INTEGER], at) =>
          most === limit ? [[at, post, author, kind, upTo]] : [],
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
