import { afterAll, afterEach, beforeAll, describe, expect, it, type TestContext, vi } from "vitest";
import { targetsOf } from "../../src/backends/postgres/targets.js";
import { commit } from "../contracts/store-fixtures.js";
import { expectFailure, openDriver, openStore, ownServer } from "../support/postgres-driver.js";
import { describeWith } from "../support/servers/available.js";
import { type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";
import { freePort, unprivileged, waitUntil } from "../support/servers/process.js";
import { type Certificates, createCertificates, openssl } from "../support/servers/tls.js";

afterEach(() => void vi.unstubAllEnvs());

// Nothing connects to these.
it.each([
  ["postgres://u:a,b@one.invalid:1,two.invalid/db", ["one.invalid:1", "two.invalid:5432"]],
  ["postgresql://u@[::1]:1,[::1]:2", ["::1:1", "::1:2"]],
  ["postgres:///db?host=one.invalid,two.invalid&port=1,2", ["one.invalid:1", "two.invalid:2"]],
  ["postgres://u@/db?host=one.invalid%2C/run/none&port=7", ["one.invalid:7", "/run/none:7"]],
  ["postgres://u@%2Frun%2Fnone/db", ["/run/none:5432"]],
])("finds the hosts of %s", (url, addresses) => {
  expect(targetsOf(url).map(({ address }) => address)).toEqual(addresses);
});

it.each([
  ["host=one.invalid,two.invalid&port=1,2,3", /3 ports for 2 hosts/],
  ["target_session_attrs=standby", /needs the primary/],
  ["target_session_attrs=read-only", /needs the primary/],
  ["sslrootcert=system&sslmode=verify-ca", /too weak. Use verify-full/],
  ["sslrootcert=system&sslmode=disable", /too weak. Use verify-full/],
])("refuses %s, and says why", (query, cause) => {
  expect(() => targetsOf(`postgres:///db?${query}`)).toThrow(cause);
});

describeWith([postgresServer, openssl], "a database URL", () => {
  let postgres: Postgres;
  let tls: Certificates;
  beforeAll(async () => {
    // The certificate names localhost, and not 127.0.0.1.
    tls = await createCertificates(unprivileged, "DNS:localhost");
    postgres = await startPostgres({ tls });
  });
  afterAll(() => postgres.stop());

  const refusal = (test: TestContext, url: string) =>
    expectFailure(openDriver(test, url), "invalid_setting", postgres.password);

  describe("with TLS", () => {
    async function expectEncrypted(test: TestContext, url: string) {
      const driver = await openDriver(test, url);
      expect(await driver.query("select ssl::integer from pg_stat_ssl where pid = pg_backend_pid()")).toEqual(
        [[1]],
      );
    }

    it("checks the authority and not the name under verify-ca, and both under verify-full", async (test) => {
      const withMode = (mode: string, { caFile } = tls) =>
        `${postgres.url}?sslmode=${mode}&sslrootcert=${caFile}`;
      await expectEncrypted(test, withMode("verify-ca"));
      expect(await refusal(test, withMode("verify-full"))).toMatch(/does not match/);
      expect(await refusal(test, withMode("require"))).toMatch(/does not match/);
      expect(await refusal(test, withMode("verify-ca", await createCertificates()))).toMatch(/certificate/);
      expect(await refusal(test, `${postgres.url}?sslmode=verify-ca`)).toMatch(/sslrootcert/);
    });

    it("takes the mode and the authority from libpq's variables", async (test) => {
      vi.stubEnv("PGSSLMODE", "verify-ca").stubEnv("PGSSLROOTCERT", tls.caFile);
      await expectEncrypted(test, postgres.url);
    });

    it("trusts the system's authorities under sslrootcert=system, and checks the name", async (test) => {
      const byAddress = `${postgres.url}?sslrootcert=system`;
      const byName = byAddress.replace("127.0.0.1", "localhost");
      expect(await refusal(test, byName)).toMatch(/verify.*certificate/);
      vi.stubEnv("SSL_CERT_FILE", tls.caFile);
      await expectEncrypted(test, byName);
      await expectEncrypted(test, `${byName}&sslmode=verify-full`);
      expect(await refusal(test, byAddress)).toMatch(/does not match/);
    });
  });

  describe("with several hosts", () => {
    const urlOf = (ports: number[], password = postgres.password) =>
      `postgres://fanline:${password}@${ports.map((port) => `127.0.0.1:${port}`).join(",")}/postgres`;

    it("finds the primary past a dead host and a standby, and follows a failover", async (test) => {
      const primary = await ownServer(test, { standbyOf: postgres });
      await primary.query("select pg_promote()");
      const standby = await ownServer(test, { standbyOf: primary });
      const ports = [await freePort(), standby.port, primary.port];
      const { store } = await openStore(test, `${urlOf(ports)}?target_session_attrs=read-write`);
      await commit(store);

      await primary.stop();
      await waitUntil("every host to be tried", async () => {
        const message = await expectFailure(store.log.head(), "unavailable", postgres.password);
        return ports.every((port) => message.includes(`:${port} `)) && message.includes("standby");
      });
      await standby.query("select pg_promote()");
      expect(await waitUntil("a write", () => commit(store))).toMatchObject([{ position: 2 }]);
      expect(await store.catchUp.log.head()).toMatchObject({ position: 2 });
    });

    it("passes over a read-only primary, unless any primary is asked for", async (test) => {
      const fenced = await ownServer(test, {
        standbyOf: postgres,
        settings: { default_transaction_read_only: "on" },
      });
      await fenced.query("select pg_promote()");
      const portFor = async (query: string) =>
        (await openDriver(test, `${urlOf([fenced.port, postgres.port])}?${query}`)).query(
          "select inet_server_port()",
        );
      expect(await portFor("")).toEqual([[postgres.port]]);
      expect(await portFor("target_session_attrs=read-write")).toEqual([[postgres.port]]);
      expect(await portFor("target_session_attrs=primary")).toEqual([[fenced.port]]);
    });

    it("names a wrong password as the cause, and not a host that is down", async (test) => {
      const url = urlOf([await freePort(), postgres.port], `${postgres.password}x`);
      expect(await refusal(test, url)).toMatch(/Check the user and password/);
    });
  });
});
