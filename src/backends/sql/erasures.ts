import type { AccountKey } from "../../model/change.js";
import { type ErasedName, hashName } from "../../model/erased-name.js";
import type { PostId } from "../../model/post-id.js";
import { LAST_ACCOUNT_KEY } from "../../model/relations.js";
import type { Erasures, Remains } from "../../ports/store.js";
import type { Delta } from "../../ports/write-transaction.js";
import { type Dialect, type Driver, encodeRows, execute, rowsOf, type Session } from "./driver.js";
import { limitOf, Selector } from "./select.js";
import { ANY_LINK, columnsOf, ERASED_NAMES, ERASURES, LINKS, REACTIONS } from "./tables.js";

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
  await session.insert(ERASURES.name, columnsOf(ERASURES), erasures.map(ERASURES.toRow));
  if (erasedNames.length === 0) return;
  await session.query(
    `delete from ${dialect.table(ERASED_NAMES.name)} where ${dialect.inList("hash", "$1", "text")}`,
    [dialect.list(erasedNames.map(({ hash }) => hash))],
  );
  await session.insert(ERASED_NAMES.name, columnsOf(ERASED_NAMES), erasedNames.map(ERASED_NAMES.toRow));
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
  const oldest = `order by position ${limitOf("$2")}`;
  return {
    list(only) {
      if (!only) return select.where(ERASURES, "true order by position", []);
      const { purged, limit = LAST_ACCOUNT_KEY } = only;
      return select.where(ERASURES, `purged = $1 ${oldest}`, [Number(purged), limit]);
    },

    byAccount: (accounts) => select.whereIn(ERASURES, "account", accounts),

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
      const sql = `delete from ${mentions} where (account, post_id) in ${given}`;
      await execute(driver, sql, [encodeRows(pairs)]);
    },

    async markPurged(accounts) {
      await execute(driver, `update ${erasures} set purged = 1 where ${listed}`, [dialect.list(accounts)]);
    },

    async forget(upTo, limit) {
      const told = `(select case when trimmed > $1 then trimmed else $1 end from ${head})`;
      const due = await select.where(ERASURES, `purged = 1 and position <= ${told} ${oldest}`, [upTo, limit]);
      if (due.length === 0) return false;
      const accounts = due.map(({ account }) => account);
      await execute(driver, `delete from ${erasures} where ${listed}`, [dialect.list(accounts)]);
      return true;
    },
  };
}
