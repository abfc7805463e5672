import pg from "pg";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { CONNECT_TIMEOUT_MS } from "../../src/backends/postgres/settings.js";
import type { Driver } from "../../src/backends/sql/driver.js";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import type { Migration } from "../../src/backends/sql/migrations/migration.js";
import { TOP } from "../../src/model/post-id.js";
import { account, added, commit, gate, range } from "../contracts/store-fixtures.js";
import { expectFailure, openDriver, openStore } from "../support/postgres-driver.js";
import { describeWith } from "../support/servers/available.js";
import { pgBouncerServer, startPgBouncer } from "../support/servers/pgbouncer.js";
import { freshSchema, type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";
import { freePort, unprivileged, waitUntil } from "../support/servers/process.js";
import { type Certificates, createCertificates, openssl } from "../support/servers/tls.js";

const LATEST = MIGRATIONS.length;
const addTable: Migration = ({ table }) => [`create table ${table("extra")} (id integer)`];

describeWith([postgresServer, openssl], "the Postgres driver", () => {
  let postgres: Postgres;
  let tls: Certificates;
  beforeAll(async () => {
    tls = await createCertificates(unprivileged);
    const settings = {
      synchronous_commit: "off",
      default_transaction_isolation: "serializable",
      autovacuum: "off",
    };
    postgres = await startPostgres({ tls, settings });
  });
  afterAll(() => postgres.stop());

  async function expectOneMigrates(drivers: Driver[]) {
    const results = await Promise.all(drivers.map((driver) => driver.migrate(MIGRATIONS)));
    expect(results.map(({ from }) => from).sort()).toEqual(drivers.map((_, at) => (at === 0 ? 0 : LATEST)));
  }

  describe("opening", () => {
    it("names the fix for each mistake in the URL, and never the password", async (test) => {
      const { password, port, url } = postgres;
      const mistakes: [string, RegExp][] = [
        [postgres.urlWith({ password: `${password}x` }), /Check the user and password/],
        [postgres.urlWith({ password: "" }), /Check the user and password/],
        [postgres.urlWith({ database: "missing" }), /"missing" does not exist. Create the database/],
        [`mysql://fanline:${password}@127.0.0.1:${port}/postgres`, /must have the form postgres:/],
        [`postgres://fanline:${password}@127.0.0.1:port/postgres`, /cannot be read/],
        [postgres.urlWith({ password: `12/${password}` }), /%2F/],
        [postgres.urlWith({ password: `12#${password}` }), /%23/],
        [`${url}?sslmode=require`, /sslrootcert/],
        [`${url}?sslrootcert=missing.pem`, /missing.pem, which cannot be read/],
      ];
      for (const [mistaken, fix] of mistakes) {
        expect(await expectFailure(openDriver(test, mistaken), "invalid_setting", password)).toMatch(fix);
      }
      const nowhere = postgres.urlWith({ port: await freePort() });
      expect(await expectFailure(openDriver(test, nowhere), "unavailable", password)).toMatch(
        /host and port/,
      );
    });

    it("uses TLS when the URL asks, and checks the certificate against its authority", async (test) => {
      const encrypted = "select ssl::integer from pg_stat_ssl where pid = pg_backend_pid()";
      const secure = `${postgres.url}?sslmode=require&sslrootcert=`;
      expect(await (await openDriver(test, secure + tls.caFile)).query(encrypted)).toEqual([[1]]);
      expect(await (await openDriver(test, postgres.url)).query(encrypted)).toEqual([[0]]);
      const stranger = await createCertificates();
      await expectFailure(openDriver(test, secure + stranger.caFile), "invalid_setting", postgres.password);
    });

    it("refuses a database that is not UTF-8", async (test) => {
      await postgres.query("create database latin encoding 'LATIN1' template template0");
      const opening = openDriver(test, postgres.urlWith({ database: "latin" }));
      expect(await expectFailure(opening, "incompatible_database", postgres.password)).toMatch(
        /LATIN1.*UTF8/,
      );
    });

    it("takes any schema name that Postgres can hold", async (test) => {
      const schema = `Fan "line"; $1 */ 'é'`;
      const { store } = await openStore(test, postgres.url, { schema });
      await commit(store, { accounts: added(range(300).map((key) => account(key))) });
      expect(await postgres.query(`select count(*) from ${pg.escapeIdentifier(schema)}.accounts`)).toEqual([
        { count: "300" },
      ]);
      for (const schema of ["", "é".repeat(32), "pg_feed", "a\0"]) {
        await expectFailure(openDriver(test, postgres.url, { schema }), "invalid_setting", postgres.password);
      }
    });

    it("reads 64-bit integers as bigints, without changing how the application reads them", async (test) => {
      const sql = "select 9007199254740993 as id";
      expect(await (await openDriver(test, postgres.url)).query(sql)).toEqual([[9007199254740993n]]);
      expect(await postgres.query(sql)).toEqual([{ id: "9007199254740993" }]);
    });
  });

  describe("migrating", () => {
    it("happens once when several servers start together", async (test) => {
      const schema = freshSchema();
      await expectOneMigrates(
        await Promise.all(range(5).map(() => openDriver(test, postgres.url, { schema }))),
      );
    });

    it("applies all of an upgrade or none, and then refuses the older program", async (test) => {
      const { driver } = await openStore(test, postgres.url);
      await expectFailure(
        driver.migrate([...MIGRATIONS, addTable, () => ["nonsense"]]),
        "internal",
        postgres.password,
      );
      expect(await driver.migrate([...MIGRATIONS, addTable])).toEqual({ from: LATEST, to: LATEST + 1 });
      await expectFailure(driver.migrate(MIGRATIONS), "incompatible_database", postgres.password);
      expect(await driver.migrate([...MIGRATIONS, addTable])).toEqual({ from: LATEST + 1, to: LATEST + 1 });
    });

    it("does not wait for another migration if the schema is up to date", async (test) => {
      const { driver } = await openStore(test, postgres.url);
      const upgrading = await driver.transaction(async (session) => {
        await session.query("select pg_advisory_xact_lock(1)");
        const started = gate();
        const stuck: Migration = () => {
          started.open();
          return ["select pg_advisory_xact_lock(1)"];
        };
        const upgrade = driver.migrate([...MIGRATIONS, stuck]);
        await started.opened;
        expect(await driver.migrate(MIGRATIONS)).toEqual({ from: LATEST, to: LATEST });
        return [upgrade];
      });
      await Promise.all(upgrading);
    });

    it("needs no right to create schemas if its own exists", async (test) => {
      await postgres.query(
        "create role humble login password 'humble-secret'; create schema given authorization humble",
      );
      const url = postgres.urlWith({ user: "humble", password: "humble-secret" });
      const { store } = await openStore(test, url, { schema: "given" });
      await commit(store);
      expect(await store.log.head()).toMatchObject({ position: 1 });
      expect(await expectFailure(openStore(test, url), "invalid_setting", "humble-secret")).toMatch(/Grant/);
    });

    it("leaves the application's tables alone when their names clash", async (test) => {
      await postgres.query("create schema app; create table app.posts (title text)");
      const opening = openStore(test, postgres.url, { schema: "app" });
      expect(await expectFailure(opening, "invalid_setting", postgres.password)).toMatch(/no other tables/);
      expect(await postgres.query("select tablename from pg_tables where schemaname = 'app'")).toEqual([
        { tablename: "posts" },
      ]);
    });
  });

  describe("transactions", () => {
    const settingsIn = (driver: Driver) =>
      driver.transaction((session) =>
        session.query(
          "select current_setting('synchronous_commit'), current_setting('transaction_isolation')",
        ),
      );

    it("are synced and read committed whatever the defaults, and keep a stronger sync", async (test) => {
      expect(await settingsIn(await openDriver(test, postgres.url))).toEqual([["on", "read committed"]]);
      for (const weaker of ["local", "remote_write"]) {
        const driver = await openDriver(test, `${postgres.url}?options=-csynchronous_commit%3D${weaker}`);
        expect(await settingsIn(driver)).toEqual([["on", "read committed"]]);
      }
      const stronger = await openDriver(test, `${postgres.url}?options=-csynchronous_commit%3Dremote_apply`);
      expect(await settingsIn(stronger)).toEqual([["remote_apply", "read committed"]]);
    });

    it("do not report a commit after a failure that the work ignored", async (test) => {
      const driver = await openDriver(test, postgres.url);
      const careless = driver.transaction((session) => session.query("select 1 / 0").catch(() => {}));
      await expectFailure(careless, "internal", postgres.password);
    });

    it("leave connections for reads while writers queue for the lock", async (test) => {
      const { store } = await openStore(test, postgres.url);
      const queued = await store.write(async () => {
        const writes = range(30).map(() => commit(store));
        await waitUntil(
          "a writer to wait",
          async () => (await postgres.query("select from pg_locks where not granted")).length,
        );
        expect(await Promise.all(range(30).map(() => store.accounts.byKey([1])))).toHaveLength(30);
        return writes;
      });
      await Promise.all(queued);
    });

    it("insert many rows by COPY, and few by one statement", async (test) => {
      const { driver } = await openStore(test, postgres.url);
      const lastStatement = (rows: number) =>
        driver.transaction(async (session) => {
          const [[pid] = []] = await session.query("select pg_backend_pid()");
          await session.insert(
            "entries",
            ["source", "post_id", "arrival"],
            range(rows).map((at) => [rows + at, 1n, 1]),
          );
          return postgres.query("select query from pg_stat_activity where pid = $1", [pid]);
        });
      expect(await lastStatement(5)).toEqual([{ query: expect.stringContaining("insert into") }]);
      expect(await lastStatement(1_000)).toEqual([{ query: expect.stringContaining("from stdin") }]);
    });

    it("finish when the driver closes, after which calls are refused", async (test) => {
      const { store } = await openStore(test, postgres.url);
      const writes = Promise.all(range(10).map(() => commit(store)));
      await store.close();
      expect(await writes).toHaveLength(10);
      await expectFailure(store.log.head(), "closed", postgres.password);
    });
  });

  it("answers a line of reads that is longer than any one may wait for a pool that has stalled", async (test) => {
    const driver = await openDriver(test, postgres.url);
    const reads = range(8 * 25).map(() =>
      driver.query("select 1 from pg_sleep($1)", [CONNECT_TIMEOUT_MS / 20_000]),
    );
    expect((await Promise.all(reads)).flat(2)).toEqual(reads.map(() => 1));
  });

  it("refuses a read while every connection is stuck, and serves the next when they are free", async (test) => {
    const driver = await openDriver(test, postgres.url);
    const stuck = await driver.transaction(async (session) => {
      await session.query("select pg_advisory_xact_lock(77)");
      const waiting = range(8).map(() => driver.query("select pg_advisory_xact_lock_shared($1)", [77]));
      await expect(driver.query("select 1")).rejects.toThrow("busy with a slow statement");
      return waiting;
    });
    await Promise.all([...stuck, ...range(20).map(() => driver.query("select 1"))]);
  });

  it("reads few entries for a page, whether its sources are many, prolific or dormant", async (test) => {
    const schema = freshSchema();
    const { driver } = await openStore(test, postgres.url, { schema });
    const { list, newestEntries, arrivingEntries } = driver.dialect;
    const entriesRead = (sql: string, parameters: (string | number | bigint)[]) =>
      driver.transaction(async (session) => {
        const counter = `select sum(pg_stat_get_xact_tuples_returned(oid))::integer from pg_class
          where relnamespace = '${schema}'::regnamespace and relname like 'entries%'`;
        const [[before] = []] = await session.query(counter);
        expect(await session.query(sql, parameters)).toHaveLength(20);
        const [[after] = []] = await session.query(counter);
        return Number(after) - Number(before);
      });
    // Source 0 is dormant, source 1 has half of everything, and 500 others share the rest.
    await postgres.query(`insert into ${schema}.entries
      select case when at <= 20 then 0 when at % 2 = 0 then 1 else 2 + at / 2 % 500 end, at, at from generate_series(1, 60000) at`);
    for (const statistics of ["select", `analyze ${schema}.entries`]) {
      await postgres.query(statistics);
      for (const sources of [[0], [1], range(500)]) {
        const bound = sources.length + 100;
        expect(await entriesRead(newestEntries, [list(sources), TOP, 20])).toSatisfy(
          (read) => read >= 20 && read < bound,
        );
        expect(await entriesRead(arrivingEntries, [list(sources), 0, 60_000, 20])).toBeLessThan(bound);
      }
    }
  });

  it("prepares statements on a direct connection, and plans them again as tables grow", async (test) => {
    const schema = freshSchema();
    const { driver, store } = await openStore(test, postgres.url, { schema });
    const log = `${schema}.log`;
    await postgres.query(`vacuum analyze ${log}`);
    const mark = await store.log.head();
    for (const _ of range(10)) await driver.query(`select stamp from ${log} where position = $1`, [0]);
    const [[name] = []] = await driver.query(
      "select name from pg_prepared_statements where statement like '%select stamp from%'",
    );
    const plan = async () => String(await driver.query(`explain execute ${name}(0)`));
    expect(await plan()).toContain("Seq Scan");

    await postgres.query(`insert into ${log} select at, '', 0, '[]' from generate_series(1, 20000) at`);
    await waitUntil(
      "a new plan",
      async () => (await store.log.after(mark, 1)) && (await plan()).includes("Index Scan"),
    );
  });

  it("forgets its marks and epoch when the log is restored from a dump", async (test) => {
    const schema = freshSchema();
    const { store } = await openStore(test, postgres.url, { schema });
    await store.backlog.renew(undefined, "cache");
    const { mark, epoch } = await store.backlog.snapshot(1);
    expect(epoch).toBeDefined();
    await postgres.query(`set search_path = ${schema};
      create table dumped as table log; truncate log; insert into log table dumped`);
    expect(await store.log.after(mark, 1)).toBeUndefined();
    expect((await store.backlog.snapshot(1)).epoch).toBeUndefined();
  });

  describeWith([pgBouncerServer], "behind PgBouncer", () => {
    it("migrates once, syncs, and leaves no state on the pooled connections", async (test) => {
      const bouncer = await startPgBouncer(postgres);
      test.onTestFinished(() => bouncer.stop());
      const schema = freshSchema();
      const drivers = await Promise.all(range(5).map(() => openDriver(test, bouncer.url, { schema })));
      await expectOneMigrates(drivers);
      const leftovers = `select (select count(*) from pg_prepared_statements)
        + (select count(*) from pg_settings where source = 'session' and name <> 'application_name')
        + (select count(*) from pg_locks where locktype = $1)`;
      const neighbour = new pg.Client(bouncer.url);
      await neighbour.connect();
      for (const driver of [...drivers, ...drivers]) {
        await driver.query("select $1::integer", [1]);
        const { rows } = await neighbour.query({ text: leftovers, values: ["advisory"], rowMode: "array" });
        expect(rows).toEqual([["0"]]);
      }
      await neighbour.end();
      const synced = await drivers[0]?.transaction((session) => session.query("show synchronous_commit"));
      expect(synced).toEqual([["on"]]);
    });
  });
});
