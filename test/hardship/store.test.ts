import { describe, expect, it, onTestFinished } from "vitest";
import { openPostgresDriver } from "../../src/backends/postgres/driver.js";
import type { Driver } from "../../src/backends/sql/driver.js";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { sqlNotifications } from "../../src/backends/sql/notifications/store.js";
import { sqlStore } from "../../src/backends/sql/sql-store.js";
import { openSqliteDriver } from "../../src/backends/sqlite/driver.js";
import { SILENT } from "../../src/ports/logger.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { tempFolder } from "../support/servers/process.js";

function leftovers(open: () => Promise<Driver>) {
  async function fresh() {
    const driver = await open();
    onTestFinished(() => driver.close());
    await driver.migrate(MIGRATIONS);
    const insert = (table: string, columns: string, rows: (string | number | null)[][]) =>
      driver.transaction((session) => session.insert(table, columns.split(" "), rows));
    return { store: sqlStore(driver), notificationStore: sqlNotifications(driver), insert };
  }

  it("of a clock that was ahead hold up neither the log's trim, webhooks nor a lease", async () => {
    const { store, notificationStore, insert } = await fresh();
    const times = [10, 9_000, 20, 9_000, 90, 95];
    await insert(
      "log",
      "position stamp time_ms changes_2",
      times.map((timeMs, at) => [at + 1, "s", timeMs, "[]"]),
    );
    await store.log.trim(50, 100);
    expect((await store.log.since(0, 10)).commits.map(({ timeMs }) => timeMs)).toEqual([9_000, 90, 95]);

    const { outbox } = notificationStore;
    await insert("webhooks", "position recipient group_id time_ms due_ms attempts", [
      [1, 1, 1, 0, 9_000, 1],
      [2, 1, 1, 0, 150, 1],
    ]);
    await outbox.recall(200);
    expect(await outbox.exchange([], { nowMs: 100, untilMs: 160, limit: 5 })).toMatchObject([
      { position: 1 },
    ]);

    await insert("leases", "name holder expires_ms position", [["relay", "gone", 2 ** 42, 7]]);
    expect(await store.leases.hold("relay", "next", 5_000, 0)).toBe(7);
  });

  it("among dead letters go, oldest first, unless their job still waits", async () => {
    const { store, insert } = await fresh();
    await insert("jobs", "position lane owner time_ms body", [[1, "light", 1, 0, "{}"]]);
    const positions = [1, 2, ...Array(10_000).fill(null)];
    await insert(
      "dead_letters",
      "position body error time_ms",
      positions.map((position) => [position, "", "", 0]),
    );
    await store.backlog.park({ position: null, body: "junk", error: "no event", timeMs: 0 });
    expect((await store.backlog.deadLetters(0, 2)).map(({ id }) => id)).toEqual([1, 4]);
    expect((await store.backlog.depth()).deadLetters).toBe(10_001);
  });
}

describe("leftovers in SQLite", () => leftovers(() => openSqliteDriver(tempFolder("leftovers"))));

describeWith([postgresServer], "leftovers in Postgres", () =>
  leftovers(async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    return openPostgresDriver({ url: postgres.url, schema: "fanline", logger: SILENT });
  }),
);
