import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, it, onTestFinished } from "vitest";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { type FanlineOptions, openFanline } from "../../src/index.js";
import { forThisTest } from "../support/redis-cache.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { tempFolder, waitUntil } from "../support/servers/process.js";
import { answerTo } from "./community.js";

const FIXTURES = new URL("fixtures/", import.meta.url);
const FORMATS = readdirSync(FIXTURES);
/** Or the fixtures would age out of their notifications and their log. */
const KEEP_ALL = { notificationRetention: "36500d", logRetention: "36500d" };

const read = (format: string, name: string) => readFileSync(new URL(`${format}/${name}`, FIXTURES));

async function expectWhole(expected: Buffer, options: FanlineOptions) {
  const feeds = await openFanline({ ...KEEP_ALL, ...options });
  onTestFinished(() => feeds.close());
  for (const line of String(expected).trim().split("\n")) {
    const { call, answer } = JSON.parse(line);
    // A later version may add fields.
    expect(await answerTo(feeds, call), JSON.stringify(call)).toMatchObject(answer);
  }

  const types = new Set<string>();
  await feeds.subscribe("audit", (events) => events.map(({ type }) => types.add(type)));
  await waitUntil("the events that the subscriber had not read", () => types.has("account.erased"));
  expect(types).not.toContain("events.lost");
  const { id } = await feeds.post({ author: "bob", text: "After the upgrade" });
  await feeds.react(id, "star", "newcomer");
  expect((await feeds.timeline("ada")).items[0].id).toBe(id);
  await waitUntil("a notification", async () => (await feeds.notifications("bob")).items[0].kind === "star");
  expect((await feeds.verify()).mismatches).toEqual([]);
  expect(await feeds.status()).toHaveProperty("processes");
}

it("has fixtures of the current format, which write.ts makes", () => {
  expect(FORMATS).toContain(String(MIGRATIONS.length));
});

it.each(FORMATS)("opens a SQLite database of format %s whole", async (format) => {
  const dataDir = tempFolder("formats");
  writeFileSync(join(dataDir, "fanline.db"), gunzipSync(read(format, "sqlite.db.gz")));
  await expectWhole(read(format, "sqlite.expected.jsonl"), { dataDir });
});

describeWith([postgresServer], "Postgres", () => {
  it.each(FORMATS)("opens a database of format %s whole", async (format) => {
    const postgres = await forThisTest(startPostgres());
    await postgres.query(String(read(format, "postgres.sql")));
    await expectWhole(read(format, "postgres.expected.jsonl"), { databaseUrl: postgres.url });
  });
});
