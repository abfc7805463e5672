import { createHmac } from "node:crypto";
import type { PostId } from "../../model/post-id.js";
import type { ErasureRow } from "../../ports/rows.js";
import type { Erasures } from "../../ports/store.js";
import type { Dialect, Driver, Session, Value } from "./driver.js";
import { Selector } from "./select.js";
import { LINKS, REACTIONS } from "./tables.js";

async function hashNames(session: Session, dialect: Dialect, names: readonly string[]): Promise<string[]> {
  const [[database] = []] = await session.query(`select database_id from ${dialect.table("head")}`);
  return names.map((name) =>
    createHmac("sha256", database as string)
      .update(name)
      .digest("base64url")
      .slice(0, 22),
  );
}

export async function erasedNames(
  session: Session,
  dialect: Dialect,
  names: readonly string[],
): Promise<string[]> {
  const table = dialect.table("erased_names");
  if (names.length === 0 || (await session.query(`select 1 from ${table} limit 1`)).length === 0) return [];
  const hashes = await hashNames(session, dialect, names);
  const sql = `select hash from ${table} where ${dialect.inList("hash", "$1", "text")}`;
  const known = new Set((await session.query(sql, [dialect.list(hashes)])).flat());
  return names.filter((_, at) => known.has(hashes[at] as string));
}

export async function saveErasures(
  session: Session,
  dialect: Dialect,
  erasures: readonly ErasureRow[],
): Promise<void> {
  if (erasures.length === 0) return;
  const rows = erasures.map(({ account, name, position }) => [account, name, position, 0]);
  await session.insert("erasures", ["account", "name", "position", "purged"], rows);
  for (const hash of await hashNames(
    session,
    dialect,
    erasures.map(({ name }) => name),
  )) {
    await session.query(
      `insert into ${dialect.table("erased_names")} (hash) values ($1) on conflict do nothing`,
      [hash],
    );
  }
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
          ...(await select.where(LINKS, "actor = $1 order by kind, since limit $2", some)),
          ...(await select.where(LINKS, "target = $1 order by kind, since limit $2", some)),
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
