import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, it, type TestContext } from "vitest";
import { range } from "../contracts/store-fixtures.js";
import { bouncerFor, expectFailure, openDriver, ownServer, proxyTo } from "../support/postgres-driver.js";
import { describeWith } from "../support/servers/available.js";
import { pgBouncerServer } from "../support/servers/pgbouncer.js";
import { type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";
import { waitUntil } from "../support/servers/process.js";

const SLOW = "select 1 from pg_sleep(5)";

/** Stands in for a pooler that is not at hand. It turns every client away with these words. */
async function refuser(test: TestContext, message: string) {
  const fields = Buffer.from(`SFATAL\0CXX000\0M${message}\0\0`);
  const length = Buffer.alloc(4);
  length.writeInt32BE(fields.length + 4);
  const server = createServer((socket) =>
    socket
      .on("error", () => {})
      .once("data", () => socket.end(Buffer.concat([Buffer.from("E"), length, fields]))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

describeWith([postgresServer, pgBouncerServer], "Postgres behind a pooler", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres({ settings: { jit: "on" } });
  });
  afterAll(() => postgres.stop());

  it("gives a plain read a time limit and no JIT, in its one round trip, and leaves neither behind", async (test) => {
    const bouncer = await bouncerFor(test, postgres, { default_pool_size: 1 });
    const { proxy, url } = await proxyTo(test, postgres, bouncer.port);
    const driver = await openDriver(test, url);
    const settings = "select current_setting('statement_timeout'), current_setting('jit')";
    expect(await driver.query(settings)).toEqual([["30s", "off"]]);
    const { chunksSent } = proxy;
    expect(await driver.query(`${settings}, $1::bigint`, [7n])).toEqual([["30s", "off", 7n]]);
    expect(proxy.chunksSent - chunksSent).toBe(1);

    await expectFailure(driver.query("select 1 / $1", [0]), "internal", postgres.password);
    expect(await driver.query("select 1 where $1", ["false"])).toEqual([]);
    const neighbour = new pg.Client(bouncer.url);
    await neighbour.connect();
    const { rows } = await neighbour.query({ text: settings, rowMode: "array" });
    await neighbour.end();
    expect(rows).toEqual([["0", "on"]]);
  });

  it("reads nothing from a standby that the pooler turns to under an open connection", async (test) => {
    const standby = await ownServer(test, { standbyOf: postgres });
    const { proxy } = await proxyTo(test, postgres);
    // The pooler closes each of its connections after one use.
    const bouncer = await bouncerFor(test, postgres, { server_lifetime: 0 }, proxy.port);
    const driver = await openDriver(test, bouncer.url);
    await driver.query("select 1");
    proxy.restore(standby.port);
    for (const read of [() => driver.query("select 1"), () => driver.reserved?.snapshot("brief")]) {
      const refused = expectFailure(Promise.resolve(read()), "unavailable", postgres.password);
      expect(await refused).toMatch(/standby/);
    }
  });

  // These mostly wait, so they do it together.
  describe.concurrent("lets slow statements finish", () => {
    it("while they fill the pooler's pool, and others wait their turn", async (test) => {
      const bouncer = await bouncerFor(test, postgres, { default_pool_size: 2 });
      const driver = await openDriver(test, bouncer.url);
      const slow = range(2).map(() => driver.query(`${SLOW} as filling`));
      const running = "select from pg_stat_activity where state = 'active' and query like '%as filling'";
      await waitUntil("a full pool", async () => (await postgres.query(running)).length === 2);
      const answers = await Promise.all([...slow, driver.query("select 1")]);
      expect(answers).toEqual([[[1]], [[1]], [[1]]]);
    });

    it("while the pooler takes no more clients", async (test) => {
      const bouncer = await bouncerFor(test, postgres, { max_client_conn: 3 });
      const driver = await openDriver(test, bouncer.url);
      expect(await driver.query(SLOW)).toEqual([[1]]);
      expect(bouncer.output).toContain("max_client_conn)");
    });

    it.for([
      "MaxClientsInSessionMode: max clients reached",
      "Max client connections reached",
      "sorry, too many clients already",
      'password authentication failed for user "fanline"',
    ])("while new connections are told: %s", async (message, test) => {
      const { proxy, url } = await proxyTo(test, postgres);
      const driver = await openDriver(test, url);
      await driver.query("select 1");
      proxy.restore(await refuser(test, message));
      expect(await driver.query(SLOW)).toEqual([[1]]);
      expect(await Promise.all(range(3).map(() => driver.query("select 1")))).toHaveLength(3);
    });
  });
});
