import type { AccountKey } from "../../model/change.js";
import { type ErasedName, hashName } from "../../model/erased-name.js";
import type { PostId } from "../../model/post-id.js";
import { LAST_ACCOUNT_KEY } from "../../model/relations.js";
import type { ErasureRow } from "../../ports/rows.js";
import type { Erasures, Remains } from "../../ports/store.js";
import type { Delta } from "../../ports/write-transaction.js";
import {
  type Dialect,
  type Driver,
  encodeRows,
  type Row,
  rowsOf,
  type Session,
  type Value,
} from "./driver.js";
import { limitOf, Selector } from "./select.js";
import { ANY_LINK, columnsOf, ERASED_NAMES, LINKS, REACTIONS } from "./tables.js";

/** Hashing more names than this takes longer than asking whether any name was ever erased. */
const FEW_NAMES = 50;

export async function erasedNames(
  session: Session,
  dialect: Dialect,
  names: readonly string[],
  hashes: readonly string[],
): Promise<ErasedName[]> {
  const any = `select 1 from ${dialect.table(ERASED_NAMES.name)} limit 1`;
  if (names.length > FEW_NAMES && (await session.query(any)).length === 0) return [];
  return new Selector(session, dialect).whereIn(ERASED_NAMES, "hash", names.map(hashName).concat(hashes));
}

export async function saveErasures(
  session: Session,
  dialect: Dialect,
  { erasures, erasedNames }: Delta,
): Promise<void> {
  if (erasures.length > 0) {
    const rows = erasures.map(({ account, name, position }) => [account, name, position, 0]);
    await session.insert("erasures", ["account", "name", "position", "purged"], rows);
  }
  if (erasedNames.length === 0) return;
  await session.query(
    `delete from ${dialect.table(ERASED_NAMES.name)} where ${dialect.inList("hash", "$1", "text")}`,
    [dialect.list(erasedNames.map(({ hash }) => hash))],
  );
  await session.insert(ERASED_NAMES.name, columnsOf(ERASED_NAMES), erasedNames.map(ERASED_NAMES.toRow));
}

function toErasure([account, name, position, purged]: Row): ErasureRow {
  return {
    account: Number(account),
    name: name as string,
    position: Number(position),
    purged: Boolean(purged),
  };
}

async function remainsOf(
  driver: Driver,
  accounts: readonly AccountKey[],
  limit: number,
): Promise<Map<AccountKey, Remains>> {
  const { table, inList, list } = driver.dialect;
  const select = new Selector(driver, driver.dialect);
  const parameters = [list(accounts), limit];
  // The orders are those of the indexes, and keep the planner on them.
  const some = (owner: string, order: string, condition = "true"): string =>
    `${inList(owner, "$1", "bigint")} and ${condition} order by ${owner}, ${order} ${limitOf("$2")}`;
  const ids = (from: string, owner: string, id: string, order = id, condition?: string) =>
    driver.query<[bigint, PostId]>(
      `select ${owner}, ${id} from ${table(from)} where ${some(owner, order, condition)}`,
      parameters,
    );

  const found = new Map<AccountKey, Remains>();
  function of(account: AccountKey | bigint): Remains {
    const remains = found.get(Number(account)) ?? { links: [], posts: [], reactions: [], mentions: [] };
    found.set(Number(account), remains);
    return remains;
  }
  for (const [account, id] of [
    ...(await ids("entries", "source", "post_id")),
    ...(await ids("posts", "author", "id", "alias", "alias is not null")),
    ...(await ids("posts", "author", "id", "id", "body is null and type is not null")),
  ]) {
    if (!of(account).posts.includes(id)) of(account).posts.push(id);
  }
  for (const [account, id] of await ids("mentions", "account", "post_id")) of(account).mentions.push(id);
  for (const row of await select.where(REACTIONS, some("account", "post_id"), parameters))
    of(row.account).reactions.push(row);
  for (const end of ["actor", "target"] as const) {
    for (const row of await select.where(LINKS, some(end, "kind, since", ANY_LINK), parameters))
      of(row[end]).links.push(row);
  }
  return found;
}

export function sqlErasures(driver: Driver): Erasures {
  const { dialect } = driver;
  const select = new Selector(driver, dialect);
  const [erasures, mentions, head] = ["erasures", "mentions", "head"].map(dialect.table);
  const listed = dialect.inList("account", "$1", "bigint");
  const read = async (condition: string, ...parameters: Value[]): Promise<ErasureRow[]> =>
    (
      await driver.query(`select account, name, position, purged from ${erasures} ${condition}`, parameters)
    ).map(toErasure);
  const write = async (sql: string, ...parameters: Value[]): Promise<void> => {
    await driver.transaction((session) => session.query(sql, parameters));
  };
  return {
    list(only) {
      if (!only) return read("order by position");
      const { purged, limit = LAST_ACCOUNT_KEY } = only;
      return read(`where purged = $1 order by position ${limitOf("$2")}`, Number(purged), limit);
    },

    byAccount: async (accounts) =>
      accounts.length > 0 ? read(`where ${listed}`, dialect.list(accounts)) : [],

    async timesOf(names) {
      const hashes = names.map(hashName);
      const rows = await select.whereIn(ERASED_NAMES, "hash", hashes);
      const times = new Map(rows.map(({ hash, timeMs }) => [hash, timeMs]));
      return hashes.map((hash) => times.get(hash));
    },

    remains: (accounts, limit) => remainsOf(driver, accounts, limit),

    async dropMentions(pairs) {
      if (pairs.length === 0) return;
      const given = rowsOf(dialect, "$1", { account: "bigint", post_id: "bigint" });
      await write(`delete from ${mentions} where (account, post_id) in ${given}`, encodeRows(pairs));
    },

    markPurged: (accounts) =>
      write(`update ${erasures} set purged = 1 where ${listed}`, dialect.list(accounts)),

    async forget(upTo, limit) {
      const told = `(select case when trimmed > $1 then trimmed else $1 end from ${head})`;
      const due = await read(
        `where purged = 1 and position <= ${told} order by position ${limitOf("$2")}`,
        upTo,
        limit,
      );
      if (due.length === 0) return false;
      await write(`delete from ${erasures} where ${listed}`, dialect.list(due.map(({ account }) => account)));
      return true;
    },
  };
}
