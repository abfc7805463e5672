import { afterAll, beforeAll } from "vitest";
import { openPostgresDriver } from "../../src/backends/postgres/driver.js";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { sqlStore } from "../../src/backends/sql/sql-store.js";
import { SILENT } from "../../src/ports/logger.js";
import { describeWith } from "../support/servers/available.js";
import { type PgBouncer, pgBouncerServer, startPgBouncer } from "../support/servers/pgbouncer.js";
import { freshSchema, type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";
import { storeContract } from "./store.js";

function contractAt(url: () => string): void {
  storeContract(() => {
    const schema = freshSchema();
    return async () => {
      const driver = await openPostgresDriver({ url: url(), schema, logger: SILENT });
      await driver.migrate(MIGRATIONS);
      return sqlStore(driver);
    };
  });
}

describeWith([postgresServer], "the store on Postgres", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  contractAt(() => postgres.url);
});

describeWith([postgresServer, pgBouncerServer], "the store behind PgBouncer", () => {
  let postgres: Postgres;
  let bouncer: PgBouncer;
  beforeAll(async () => {
    postgres = await startPostgres({ settings: { default_transaction_isolation: "serializable" } });
    bouncer = await startPgBouncer(postgres);
  });
  afterAll(() => Promise.all([bouncer.stop(), postgres.stop()]));

  contractAt(() => bouncer.url);
});
