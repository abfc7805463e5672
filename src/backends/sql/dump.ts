import type { AccountKey } from "../../model/change.js";
import type { AccountRow } from "../../ports/rows.js";
import type { DumpChunk } from "../../ports/store.js";
import type { Driver, Value } from "./driver.js";
import { dumpMembers } from "./notifications/dump.js";
import { Selector } from "./select.js";
import {
  ACCOUNTS,
  ANY_LINK,
  columnsOf,
  ERASED_NAMES,
  LINKS,
  POSTS,
  REACTIONS,
  type Table,
} from "./tables.js";

const CHUNK_ROWS = 1_000;

/** All the rows that meet a condition, in the order of these columns, whose first values are below any stored. */
async function* pages<Stored>(
  select: Selector,
  table: Table<Stored>,
  start: Record<string, Value>,
  condition = "true",
): AsyncIterable<Stored[]> {
  const order = Object.keys(start);
  const past = `${order[0]} >= $1 and (${order.join()}) > (${order.map((_, at) => `$${at + 1}`).join()})`;
  for (let last = Object.values(start); ; ) {
    const rows = await select.where(
      table,
      `${condition} and ${past} order by ${order.join()} limit ${CHUNK_ROWS}`,
      last,
    );
    if (rows.length > 0) yield rows;
    if (rows.length < CHUNK_ROWS) return;
    const values = table.toRow(rows.at(-1) as Stored);
    last = order.map((column) => values[columnsOf(table).indexOf(column)] as Value);
  }
}

export async function* dump(driver: Driver): AsyncIterable<DumpChunk> {
  const snapshot = await driver.snapshot("long");
  const select = new Selector(snapshot, driver.dialect);
  const namesOf = async (keys: AccountKey[]): Promise<Map<AccountKey, AccountRow>> =>
    new Map((await select.whereIn(ACCOUNTS, "id", [...new Set(keys)])).map((row) => [row.key, row]));
  try {
    for await (const accounts of pages(select, ACCOUNTS, { id: 0 })) yield { accounts, names: new Map() };

    // Each account's links in the order that it made them, which an import then keeps.
    for await (const links of pages(select, LINKS, { actor: 0, kind: 0, since: 0, target: 0 }, ANY_LINK)) {
      yield { links, names: await namesOf(links.flatMap(({ actor, target }) => [actor, target])) };
    }

    const roots = pages(select, POSTS, { id: -1 }, "thread_order is null");
    for (const part of [roots, pages(select, POSTS, { thread_order: 0 })]) {
      for await (const posts of part) {
        yield { posts, names: await namesOf(posts.flatMap(({ author, feeds }) => [author, ...feeds])) };
      }
    }

    for await (const reactions of pages(select, REACTIONS, { account: 0, post_id: 0, kind: "" })) {
      yield { reactions, names: await namesOf(reactions.map(({ account }) => account)) };
    }

    // After the rest, or an import would skip the accounts that have taken these names since.
    for await (const erasedNames of pages(select, ERASED_NAMES, { hash: "" })) {
      yield { erasedNames, names: new Map() };
    }

    for await (const notifications of dumpMembers(snapshot, driver.dialect, CHUNK_ROWS)) {
      const names = await namesOf(notifications.flatMap(({ actor, recipient }) => [actor, recipient]));
      yield { notifications, names };
    }

    // Last, so that it is no default for the accounts above.
    const [[defaultPrivate] = []] = await snapshot.query(
      `select default_private from ${driver.dialect.table("head")}`,
    );
    if (defaultPrivate) yield { defaultPrivate: true, names: new Map() };
  } finally {
    await snapshot.close();
  }
}
