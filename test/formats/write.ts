// Writes the fixtures of the current format: node --import tsx test/formats/write.ts
// Those of a released format are never written again.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { openPostgresDriver } from "../../src/backends/postgres/driver.js";
import type { Driver } from "../../src/backends/sql/driver.js";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { sqlStore } from "../../src/backends/sql/sql-store.js";
import { backUp } from "../../src/backends/sqlite/backup.js";
import { openSqliteDriver } from "../../src/backends/sqlite/driver.js";
import { type FanlineOptions, openFanline } from "../../src/index.js";
import { SILENT } from "../../src/ports/logger.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { freePort, tempFolder, waitUntil } from "../support/servers/process.js";
import { run } from "../support/servers/programs.js";
import { startRedis } from "../support/servers/redis.js";
import { answerTo, callsFor, populate } from "./community.js";

const folder = new URL(`fixtures/${MIGRATIONS.length}/`, import.meta.url);
const save = (name: string, content: string | Buffer) => writeFileSync(new URL(name, folder), content);

/** Leaves the database as a crash would, with work of every kind waiting, and saves what it answers. */
async function fill(name: string, options: FanlineOptions, driver: Driver, tablesSql: string): Promise<void> {
  // Nothing listens there, so the webhooks stay in the outbox.
  const webhookUrl = `http://127.0.0.1:${await freePort()}`;
  const worker = await openFanline({ ...options, webhookUrl, webhookSecret: `whsec_${"A".repeat(32)}` });
  await (await worker.subscribe("audit", () => {})).close();
  const posts = await populate(worker);
  await waitUntil("fan-out", async () => (await worker.stats()).unsettled === 0);
  await worker.close();

  const server = await openFanline({ ...options, worker: false });
  await server.post({ author: "bob", text: "Not fanned out yet" });
  const store = sqlStore(driver);
  await store.backlog.park({ position: null, body: "junk", error: "It is no event", timeMs: Date.now() });
  // As if the deleted post had had more reposts than one commit uncounts.
  const [strandings, allPosts] = ["strandings", "posts"].map(driver.dialect.table);
  await driver.transaction((session) =>
    session.query(`insert into ${strandings} select min(id) from ${allPosts} where body is null`),
  );
  const lines: string[] = [];
  for (const call of callsFor(posts))
    lines.push(JSON.stringify({ call, answer: await answerTo(server, call) }));
  save(`${name}.expected.jsonl`, `${lines.join("\n")}\n`);
  const report = await waitUntil("a report", async () => (await store.monitoring.reports())[0]);
  await server.close();
  await store.monitoring.report("crashed", report.replace(/"host":"[^"]*"/, '"host":"example"'), 1);

  for (const [table] of await driver.query<[string]>(tablesSql)) {
    const rows = await driver.query(`select 1 from ${driver.dialect.table(table)} limit 1`);
    if (rows.length === 0) throw new Error(`The ${name} fixture has nothing in ${table}.`);
  }
  await driver.close();
}

mkdirSync(folder, { recursive: true });
const [postgres, redis, dataDir] = [await startPostgres(), await startRedis(), tempFolder("formats")];

await fill(
  "sqlite",
  { dataDir },
  await openSqliteDriver(dataDir),
  // Those two are used only with Redis, which needs Postgres.
  "select name from sqlite_schema where type = 'table' and name not in ('jobs', 'pulled')",
);
await backUp(dataDir, join(dataDir, "copy"), new AbortController().signal);
save("sqlite.db.gz", gzipSync(readFileSync(join(dataDir, "copy"))));

await fill(
  "postgres",
  { databaseUrl: postgres.url, redisUrl: redis.url },
  await openPostgresDriver({ url: postgres.url, schema: "fanline", logger: SILENT }),
  "select cast(tablename as text) from pg_tables where schemaname = 'fanline'",
);
const flags = ["--schema=fanline", "--no-owner", "--no-privileges", "--inserts"];
const { stdout } = await run(join(await postgresServer.obtain(), "pg_dump"), [...flags, postgres.url]);
// Without the comments, psql's own commands, and settings that an older server may lack.
save(
  "postgres.sql",
  stdout
    .replace(/^(--|\\|SET ).*\n/gm, "")
    .replace(/\n{2,}/g, "\n")
    .trimStart(),
);
await Promise.all([postgres.stop(), redis.stop()]);
