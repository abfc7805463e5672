import pg from "pg";
import { afterAll, beforeAll, expect, it } from "vitest";
import { account, added, commit, range } from "../contracts/store-fixtures.js";
import { expectFailure, openDriver, openStore, ownServer } from "../support/postgres-driver.js";
import { describeWith } from "../support/servers/available.js";
import { freshSchema, type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";
import { waitUntil } from "../support/servers/process.js";
import { World } from "../support/world.js";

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

  it("catches up and commits while callers' work holds every other connection", async (test) => {
    const schema = freshSchema();
    const world = new World({ databaseUrl: postgres.url, databaseSchema: schema });
    test.onTestFinished(() => world.close());
    const node = await world.start({ worker: false });
    await node.follow("ada", "bob");
    await node.post("bob", "first");
    await node.readAll("ada");

    const locker = new pg.Client(postgres.url);
    await locker.connect();
    await locker.query(`begin; lock table ${schema}.leases`);
    const { leases } = node.store;
    const stuck = Promise.allSettled(range(20).flatMap(() => [leases.list(""), leases.remove("none")]));
    try {
      const waiting = () => postgres.query("select from pg_locks where not granted");
      await waitUntil("both pools to fill", async () => (await waiting()).length === 8 + 3);
      const { log } = node.engine.services;
      await node.post("bob", "second");
      expect((await log.catchUp()).position).toBeGreaterThan(2);
      expect((await node.engine.services.delivery.loadView()).mark).toEqual(log.view.mark);
      expect(await expectFailure(leases.list(""), "unavailable", postgres.password)).toMatch(/is busy/);
      expect(await waiting()).toHaveLength(8 + 3);
    } finally {
      await locker.end();
      await stuck;
    }
  });

  it("makes do with the connections that it has when the server allows no more", async (test) => {
    await postgres.query(`create role modest login password 'modest-secret' connection limit 4;
      create schema small authorization modest`);
    const url = postgres.urlWith({ user: "modest", password: "modest-secret" });
    const { driver, store } = await openStore(test, url, { schema: "small" });
    const reads = range(8).map((at) => driver.query(`select ${at} from pg_sleep(0.05)`));
    expect(await Promise.all(reads)).toEqual(range(8).map((at) => [[at]]));
    await commit(store);
    expect(await store.catchUp.log.head()).toMatchObject({ position: 1 });
    expect(await expectFailure(openDriver(test, url), "unavailable", "modest-secret")).toMatch(
      /too many connections.*Raise its limit/,
    );
  });

  it("waits for a synchronous standby though the server's default is not to, and claims no commit without it", async (test) => {
    const primary = await ownServer(test, { settings: { synchronous_commit: "local" } });
    const { store } = await openStore(test, primary.url);
    const standby = await ownServer(test, { standbyOf: primary });
    await primary.query("alter system set synchronous_standby_names = '*'");
    await primary.query("select pg_reload_conf()");
    const synchronous = "select from pg_stat_replication where sync_state = 'sync'";
    await waitUntil("the standby", async () => (await primary.query(synchronous)).length);
    const waitingFor = (action: string) =>
      waitUntil("the commit to wait", async () => {
        return (await primary.query(`select ${action} from pg_stat_activity where wait_event = 'SyncRep'`))
          .length;
      });

    await standby.stop();
    const patient = commit(store);
    await waitingFor("");
    await standby.start();
    expect(await patient).toHaveLength(1);

    await standby.stop();
    const cancelled = expectFailure(commit(store), "unavailable", primary.password);
    await waitingFor("pg_cancel_backend(pid)");
    expect(await cancelled).toMatch(/no standby confirmed.*may or may not/);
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
