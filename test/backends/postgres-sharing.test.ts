import { afterAll, beforeAll, expect, it } from "vitest";
import { account, added, commit, range } from "../contracts/store-fixtures.js";
import { openDriver, openStore } from "../support/postgres-driver.js";
import { describeWith } from "../support/servers/available.js";
import { type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";

describeWith([postgresServer], "a Postgres that has other work", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  it("gives a process its backlog while exports hold all their connections", async (test) => {
    const { store } = await openStore(test, postgres.url);
    await commit(store, { accounts: added([account(1)]) });
    const exports = range(3).map(() => store.dump()[Symbol.asyncIterator]());
    for (const chunks of exports) expect((await chunks.next()).done).toBe(false);
    expect((await store.backlog.snapshot(1)).mark).toEqual(await store.log.head());
    for (const chunks of exports) await chunks.return?.();
  });

  it("is told when to give up on a read, and allows an export longer", async (test) => {
    const driver = await openDriver(test, postgres.url);
    expect(await driver.query("show statement_timeout")).toEqual([["30s"]]);
    const snapshot = await driver.snapshot("long");
    expect(await snapshot.query("show statement_timeout")).toEqual([["6h"]]);
    await snapshot.close();
  });

  it("takes writes while it publishes all its tables for logical replication", async (test) => {
    await postgres.query("create publication everything for all tables");
    const { store } = await openStore(test, postgres.url);
    await commit(store, { accounts: added([account(1)]) });
    expect(await store.accounts.byKey([1])).toHaveLength(1);
    const unidentified = `select relname from pg_publication_tables join pg_class
      on oid = format('%I.%I', schemaname, tablename)::regclass
      where relreplident <> 'f' and not exists (select from pg_index where indrelid = oid and indisprimary)`;
    expect(await postgres.query(unidentified)).toEqual([]);
  });
});
