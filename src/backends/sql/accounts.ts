import { BLOCKED, LINK, MUTED, rankOf } from "../../model/relations.js";
import { Stopwatch } from "../../model/stopwatch.js";
import type { AccountReader } from "../../ports/store.js";
import { encodeRows, rowsOf } from "./driver.js";
import { inRange, type Selector } from "./select.js";
import { ACCOUNTS, ANY_LINK, LINKS } from "./tables.js";

/** What the database spends on each of the rows that it joins into one string, which no count of rows shows. */
const MS_PER_RELATION = 0.00025;

export function accountReader(select: Selector): AccountReader {
  const { session, dialect } = select;
  const links = dialect.table("links");
  // One statement, so one snapshot; one string, as a row each costs several times as much.
  const relations = `
    select position, (
      select string_agg(
        cast(target + case kind when ${LINK.follow} then 0 when ${LINK.mute} then ${MUTED} else ${BLOCKED} end as text), ','
      )
      from ${links} where actor = $1 and kind < ${LINK.request} and since > 0
    ) from ${dialect.table("head")}`;
  return {
    byName: (names) => select.whereIn(ACCOUNTS, "name", names),
    byKey: (keys) => select.whereIn(ACCOUNTS, "id", keys),

    async linksTo(actor, targets) {
      const pairs = targets.map((target) => [actor, target]);
      const rows = await select.matching(LINKS, { actor: "bigint", target: "bigint" }, pairs);
      return rows.filter(({ since }) => since > 0);
    },

    async withBlocks(accounts) {
      const latest = (kind: number): string =>
        `(select max(since) from ${links} where actor = wanted.account and kind = ${kind} and since > 0)`;
      const rows = await session.query(
        `select account from ${rowsOf(dialect, "$1", { account: "bigint" })} as wanted
         where coalesce(${latest(LINK.block)}, ${latest(LINK.blockedBy)}) is not null`,
        [encodeRows(accounts.map((account) => [account]))],
      );
      return rows.map(([account]) => Number(account));
    },

    async links(account, { kind, direction }, range) {
      const [own, other] = direction === "in" ? ["target", "actor"] : ["actor", "target"];
      const [within, parameters] = inRange(range);
      const sql = `select ${other}, since from ${links} where ${own} = $4 and kind = $5 and ${ANY_LINK} and ${within}`;
      const rows = await session.query(sql, [...parameters, account, kind]);
      return rows.map(([key, since]) => [Number(key), Number(since)]);
    },

    async followersOf(accounts) {
      const rows = await session.query(
        `select account, (
           select string_agg(cast(actor as text), ',') from ${links}
           where target = wanted.account and kind = ${LINK.follow} and since > 0
         ) from ${rowsOf(dialect, "$1", { account: "bigint" })} as wanted`,
        [encodeRows(accounts.map((account) => [account]))],
      );
      return rows.flatMap(([account, keys]) =>
        keys ? [[Number(account), new Uint32Array(JSON.parse(`[${keys}]`))]] : [],
      );
    },

    async sources(reader) {
      const [[position, related] = []] = await session.query(relations, [reader]);
      const keys = new Uint32Array(JSON.parse(related ? `[${reader},${related}]` : `[${reader}]`)).sort();
      Stopwatch.running?.charge(keys.length * MS_PER_RELATION);
      // Two accounts may block each other, which names one of them twice.
      const start = rankOf(keys, BLOCKED);
      const blocks = new Set(keys.subarray(start));
      keys.set([...blocks], start);
      const sources = start + blocks.size < keys.length ? keys.slice(0, start + blocks.size) : keys;
      return { position: Number(position), sources };
    },
  };
}
