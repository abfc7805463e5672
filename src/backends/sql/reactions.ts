import type { ReactionReader } from "../../ports/store.js";
import { inRange, type Selector } from "./select.js";
import { REACTIONS, TALLIES } from "./tables.js";

export function reactionReader(select: Selector): ReactionReader {
  return {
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
