import { inspect } from "node:util";
import { expect, type TestContext } from "vitest";
import { openPostgresDriver, type PostgresOptions } from "../../src/backends/postgres/driver.js";
import type { Driver } from "../../src/backends/sql/driver.js";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { sqlStore } from "../../src/backends/sql/sql-store.js";
import { type ErrorCode, FanlineError } from "../../src/model/errors.js";
import { SILENT } from "../../src/ports/logger.js";
import type { Store } from "../../src/ports/store.js";
import { startPgBouncer } from "./servers/pgbouncer.js";
import { freshSchema, type Postgres, startPostgres } from "./servers/postgres.js";
import { startProxy } from "./servers/proxy.js";

type Options = Partial<Omit<PostgresOptions, "url">>;

/** A server that is stopped when the test ends, as are the next two. */
export async function ownServer(test: TestContext, ...options: Parameters<typeof startPostgres>) {
  const postgres = await startPostgres(...options);
  test.onTestFinished(() => postgres.stop());
  return postgres;
}

export async function bouncerFor(test: TestContext, ...options: Parameters<typeof startPgBouncer>) {
  const bouncer = await startPgBouncer(...options);
  test.onTestFinished(() => bouncer.stop());
  return bouncer;
}

export async function proxyTo(test: TestContext, postgres: Postgres, port = postgres.port) {
  const proxy = await startProxy(port);
  test.onTestFinished(() => proxy.close());
  return { proxy, url: postgres.urlWith({ port: proxy.port }) };
}

/** A driver that is closed when the test ends. */
export async function openDriver(test: TestContext, url: string, options: Options = {}): Promise<Driver> {
  const driver = await openPostgresDriver({ url, schema: freshSchema(), logger: SILENT, ...options });
  test.onTestFinished(() => driver.close());
  return driver;
}

export async function openStore(
  test: TestContext,
  url: string,
  options: Options = {},
): Promise<{ driver: Driver; store: Store }> {
  const driver = await openDriver(test, url, options);
  await driver.migrate(MIGRATIONS);
  return { driver, store: sqlStore(driver) };
}

/** Gives the message, having checked that it is one line and that nothing in the error holds the secret. */
export async function expectFailure(
  call: Promise<unknown>,
  code: ErrorCode,
  secret: string,
): Promise<string> {
  const error = await call.then(
    () => "no error",
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(FanlineError);
  expect(error.code, error.message).toBe(code);
  expect(error.message).not.toContain("\n");
  expect(inspect(error, { depth: 10, showHidden: true })).not.toContain(secret);
  return error.message;
}
