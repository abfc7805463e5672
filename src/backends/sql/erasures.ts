import { type ErasedName, hashName } from "../../model/erased-name.js";
import type { PostId } from "../../model/post-id.js";
import type { Erasures } from "../../ports/store.js";
import type { Delta } from "../../ports/write-transaction.js";
import type { Dialect, Driver, Session, Value } from "./driver.js";
import { Selector } from "./select.js";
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

export function sqlErasures(driver: Driver): Erasures {
  const select = new Selector(driver, driver.dialect);
  const [erasures, entries, posts, mentions] = ["erasures", "entries", "posts", "mentions"].map(
    driver.dialect.table,
  );
  const write = async (sql: string, ...parameters: Value[]): Promise<void> => {
    await driver.transaction((session) => session.query(sql, parameters));
  };
  return {
    async list() {
      const rows = await driver.query(
        `select account, name, position, purged from ${erasures} order by position`,
      );
      return rows.map(([account, name, position, purged]) => ({
        account: Number(account),
        name: name as string,
        position: Number(position),
        purged: Boolean(purged),
      }));
    },

    async timesOf(names) {
      const hashes = names.map(hashName);
      const rows = await select.whereIn(ERASED_NAMES, "hash", hashes);
      const times = new Map(rows.map(({ hash, timeMs }) => [hash, timeMs]));
      return hashes.map((hash) => times.get(hash));
    },

    async remains(account, limit) {
      const some = [account, limit];
      // The orders are those of the indexes, and keep the planner on them.
      const ids = [
        ...(await driver.query<[PostId]>(
          `select post_id from ${entries} where source = $1 order by post_id limit $2`,
          some,
        )),
        ...(await driver.query<[PostId]>(
          `select id from ${posts} where author = $1 and alias is not null order by alias limit $2`,
          some,
        )),
        ...(await driver.query<[PostId]>(
          `select id from ${posts} where author = $1 and body is null and type is not null order by id limit $2`,
          some,
        )),
      ];
      return {
        posts: [...new Set(ids.flat())],
        mentions: (
          await driver.query<[PostId]>(
            `select post_id from ${mentions} where account = $1 order by post_id limit $2`,
            some,
          )
        ).flat(),
        reactions: await select.where(REACTIONS, "account = $1 order by post_id limit $2", some),
        links: [
          ...(await select.where(LINKS, `actor = $1 and ${ANY_LINK} order by kind, since limit $2`, some)),
          ...(await select.where(LINKS, `target = $1 and ${ANY_LINK} order by kind, since limit $2`, some)),
        ],
      };
    },

    async dropMentions(account, ids) {
      const { inList, list } = driver.dialect;
      await write(
        `delete from ${mentions} where account = $1 and ${inList("post_id", "$2", "bigint")}`,
        account,
        list(ids),
      );
    },

    markPurged: (account) => write(`update ${erasures} set purged = 1 where account = $1`, account),
    forget: (account) => write(`delete from ${erasures} where account = $1`, account),
  };
}
