import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { SILENT } from "../../src/ports/logger.js";
import type { Store } from "../../src/ports/store.js";
import { account, added, commit, gate, range, save } from "../contracts/store-fixtures.js";
import {
  bouncerFor,
  expectFailure,
  openDriver,
  openStore,
  ownServer,
  proxyTo,
} from "../support/postgres-driver.js";
import { describeWith } from "../support/servers/available.js";
import { pgBouncerServer } from "../support/servers/pgbouncer.js";
import { freshSchema, type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";
import { waitUntil } from "../support/servers/process.js";

/** More calls than there are connections, so that some fail while they wait for one. */
async function expectOutage(store: Store, { password }: Postgres) {
  const calls = range(12).flatMap(() => [store.log.head(), commit(store), store.backlog.snapshot(1)]);
  await Promise.all(calls.map((call) => expectFailure(call, "unavailable", password)));
}

async function expectRecovery(store: Store) {
  const [change] = await waitUntil("a write to succeed", () => commit(store));
  expect(await waitUntil("a read to succeed", () => store.log.head())).toMatchObject({
    position: change?.position,
  });
}

describeWith([postgresServer], "the Postgres driver in an outage", () => {
  let shared: Postgres;
  beforeAll(async () => {
    shared = await startPostgres();
  });
  afterAll(() => shared.stop());

  it("survives a shutdown and two kinds of crash with every commit, and distrusts its old marks", async (test) => {
    const postgres = await ownServer(test, {
      settings: { synchronous_commit: "off", wal_writer_delay: "10s" },
    });
    const lines: string[] = [];
    const record = (_: object, message: string) => lines.push(message);
    const { driver, store } = await openStore(test, postgres.url, {
      logger: { ...SILENT, info: record, warn: record },
    });
    const stopBy = (method: "stop" | "kill") => async () => {
      await postgres[method]();
      await expectOutage(store, postgres);
      await postgres.start();
    };
    const crashBackend = async () => {
      const [[pid] = []] = await driver.query("select pg_backend_pid()");
      postgres.output = "";
      process.kill(Number(pid), "SIGKILL");
      await waitUntil("crash recovery", () => postgres.output.includes("ready to accept connections"));
    };
    for (const fault of [stopBy("stop"), stopBy("kill"), crashBackend]) {
      await commit(store);
      const mark = await store.log.head();
      await fault();
      expect(await waitUntil("a read to succeed", () => store.log.head())).toMatchObject({
        position: mark.position,
      });
      expect(await store.log.after(mark, 1)).toBeUndefined();
      await expectRecovery(store);
    }
    expect(lines.slice(0, 2)).toEqual(["Postgres is unavailable", "Postgres is available again"]);
  });

  it("refuses a standby, and follows a failover once it is promoted", async (test) => {
    const { proxy, url } = await proxyTo(test, shared);
    const { store } = await openStore(test, url);
    const mark = await store.log.head();
    const standby = await ownServer(test, { standbyOf: shared });
    proxy.restore(standby.port);
    proxy.cut();
    await expectOutage(store, shared);

    await standby.query("select pg_promote()");
    await expectRecovery(store);
    expect(await store.log.after(mark, 1)).toBeUndefined();
  });

  it("waits out a database that is read-only or has no connection to spare", async (test) => {
    await shared.query(
      "create role tenant login password 'tenant-secret'; create schema leased authorization tenant",
    );
    const { store } = await openStore(test, shared.urlWith({ user: "tenant", password: "tenant-secret" }), {
      schema: "leased",
    });
    const alter = async (clause: string) => {
      await shared.query(`alter role tenant ${clause}`);
      await shared.query(
        "select pg_terminate_backend(pid, 60000) from pg_stat_activity where usename = 'tenant'",
      );
    };
    await alter("connection limit 0");
    await expectOutage(store, shared);
    await alter("connection limit -1");
    await alter("set default_transaction_read_only = on");
    expect(await expectFailure(commit(store), "unavailable", "tenant-secret")).toMatch(/read-only/);
    await shared.query("alter role tenant reset all");
    await expectRecovery(store);
  });

  it("takes the server's report of a full disk for an outage", async (test) => {
    const driver = await openDriver(test, shared.url);
    await expectFailure(driver.query("do 'begin raise disk_full; end'"), "unavailable", shared.password);
  });

  it("says so when a commit's outcome is unknown, and only then", async (test) => {
    const { proxy, url } = await proxyTo(test, shared);
    const { store } = await openStore(test, url);
    proxy.cutAfter("from stdin");
    const copying = commit(store, { accounts: added(range(5_000).map((key) => account(key))) });
    expect(await expectFailure(copying, "unavailable", shared.password)).not.toMatch(/committed/);

    proxy.cutAfter("*/commit");
    expect(await expectFailure(commit(store), "unavailable", shared.password)).toMatch(
      /may or may not have been committed/,
    );
    await waitUntil("the commit to show", async () => (await store.log.head()).position === 1);
  });

  // These mostly wait, so they do it together.
  describe.concurrent("silence", () => {
    it("gives up on a frozen server", async (test) => {
      const postgres = await ownServer(test);
      const { store } = await openStore(test, postgres.url);
      postgres.pause();
      await expectOutage(store, postgres);
      postgres.resume();
      await expectRecovery(store);
    });

    it("gives up on connections that the network has dropped, though the server is well", async (test) => {
      const { proxy, url } = await proxyTo(test, shared);
      const { store } = await openStore(test, url);
      await Promise.all(range(8).map(() => store.log.head()));
      proxy.blackHole();
      proxy.restore();
      expect(await expectFailure(store.log.head(), "unavailable", shared.password)).toMatch(
        /does not answer/,
      );
      expect(await commit(store)).toHaveLength(1);
      expect(await store.log.head()).toMatchObject({ position: 1 });
    });

    it("waits for a statement that is only slow", async (test) => {
      const driver = await openDriver(test, shared.url);
      expect(await driver.query("select 1 from pg_sleep(6)")).toEqual([[1]]);
    });

    it("takes the lock from a writer that has paused", async (test) => {
      const { store } = await openStore(test, shared.url);
      const [locked, resumed] = [gate(), gate()];
      const paused = store.write(async (transaction) => {
        locked.open();
        await resumed.opened;
        await save(transaction, {});
      });
      await locked.opened;
      expect(await commit(store)).toMatchObject([{ position: 1 }]);
      resumed.open();
      await expectFailure(paused, "unavailable", shared.password);
    });

    it("takes the lock from a writer that vanished in the middle of a COPY", async (test) => {
      const { proxy, url } = await proxyTo(test, shared);
      const schema = freshSchema();
      const vanishing = await openStore(test, url, { schema });
      const { store } = await openStore(test, shared.url, { schema });
      proxy.blackHoleAfter("from stdin");
      const copying = commit(vanishing.store, { accounts: added(range(1_000).map((key) => account(key))) });
      await expectFailure(copying, "unavailable", shared.password);
      expect(await commit(store)).toMatchObject([{ position: 1 }]);
    });

    describeWith([pgBouncerServer], "behind PgBouncer", () => {
      it("waits for a slow statement, and gives up when the server is gone", async (test) => {
        const postgres = await ownServer(test);
        const bouncer = await bouncerFor(test, postgres);
        const { driver, store } = await openStore(test, bouncer.url);
        expect(await driver.query("select 1 from pg_sleep(3.5)")).toEqual([[1]]);
        await postgres.stop();
        await expectOutage(store, postgres);
        await postgres.start();
        await expectRecovery(store);
      });
    });
  });
});
