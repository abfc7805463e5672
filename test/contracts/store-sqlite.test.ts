import { describe } from "vitest";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { sqlStore } from "../../src/backends/sql/sql-store.js";
import { openSqliteDriver } from "../../src/backends/sqlite/driver.js";
import { tempFolder } from "../support/servers/process.js";
import { storeContract } from "./store.js";

describe("the store on SQLite", () => {
  storeContract(() => {
    const folder = tempFolder("store");
    return async () => {
      const driver = await openSqliteDriver(folder);
      await driver.migrate(MIGRATIONS);
      return sqlStore(driver);
    };
  });
});
