import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { type Fanline, type FanlineOptions, openFanline } from "../../src/index.js";
import { openDatabase } from "../../src/model/sqlite.js";
import { fanline, start } from "../cli/fanline-process.js";
import { forThisTest } from "../support/redis-cache.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { tempFolder, waitUntil } from "../support/servers/process.js";
import { run } from "../support/servers/programs.js";
import { redisServer, startRedis } from "../support/servers/redis.js";

async function open(options: FanlineOptions) {
  const feeds = await openFanline(options);
  onTestFinished(() => feeds.close());
  return feeds;
}

async function wholeTimeline(feeds: Fanline, cursor?: string): Promise<string[]> {
  const { items, next } = await feeds.timeline("ada", { cursor, limit: 200 });
  return items.map(({ id }) => id).concat(next ? await wholeTimeline(feeds, next) : []);
}

/** Writes posts in pairs throughout the backup. Gives a check that a copy holds one moment of that time. */
async function writingDuring(feeds: Fanline, backUp: () => Promise<unknown>) {
  const made: string[] = [];
  const pair = async () => {
    const results = await feeds.batch(Array(2).fill({ op: "post", author: "bob" }));
    made.push(...results.map(({ post }) => post.id));
    await feeds.timeline("ada");
  };
  await feeds.follow("ada", "bob");
  await pair();
  let copying = true;
  const copied = backUp().finally(() => {
    copying = false;
  });
  while (copying) await Promise.all([pair(), sleep(10)]);
  await copied;
  await pair();
  return async (restored: Fanline) => {
    const ids = await wholeTimeline(restored);
    expect(ids.length).toBeGreaterThanOrEqual(2);
    expect(ids.length).toBeLessThan(made.length);
    expect(ids.length % 2).toBe(0);
    expect(ids).toEqual(made.slice(0, ids.length).reverse());
    expect((await restored.getAccount("bob")).postCount).toBe(ids.length);
    const { id } = await restored.post({ author: "bob" });
    expect(await wholeTimeline(restored)).toEqual([id, ...ids]);
    expect((await waitUntil("the cache", () => restored.verify())).mismatches).toEqual([]);
  };
}

it("fanline backup copies one moment of a database that is being written", async () => {
  const [dataDir, shelf, restoredDir] = ["live", "shelf", "restored"].map((name) => tempFolder(name));
  const feeds = await open({ dataDir });
  // Enough for the copy to take several steps.
  await feeds.batch(Array(200).fill({ op: "post", author: "wordy", text: "x".repeat(60_000) }));
  const file = join(shelf, "feeds.db");
  const expectMoment = await writingDuring(feeds, async () => {
    expect(await fanline(["backup", file, "--data-dir", dataDir])).toMatchObject({ code: 0 });
  });
  expect(readdirSync(shelf)).toEqual(["feeds.db"]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  copyFileSync(file, join(restoredDir, "fanline.db"));
  await expectMoment(await open({ dataDir: restoredDir }));
});

it("fanline backup replaces neither the database, nor a good backup with a damaged one", async () => {
  const [dataDir, shelf] = [tempFolder("live"), tempFolder("shelf")];
  const [database, file] = [join(dataDir, "fanline.db"), join(shelf, "feeds.db")];
  await (await open({ dataDir })).close();
  writeFileSync(database, readFileSync(database).fill(0xa5, 4096, 8192));
  writeFileSync(file, "good");
  const [damaged, itself] = await Promise.all(
    [file, database].map((target) => fanline(["backup", target, "--data-dir", dataDir])),
  );
  expect(damaged).toMatchObject({ code: 1, stderr: expect.stringContaining("is damaged") });
  expect(itself).toMatchObject({ code: 1, stderr: expect.stringContaining("the database itself") });
  expect([readdirSync(shelf), readFileSync(file, "utf8")]).toEqual([["feeds.db"], "good"]);
});

it("a backup that is interrupted leaves the last one, and nothing else", async () => {
  const [dataDir, shelf] = [tempFolder("live"), tempFolder("shelf")];
  const file = join(shelf, "feeds.db");
  await (await open({ dataDir })).close();
  writeFileSync(file, "good");
  // The lock keeps the copy from finishing before the signal comes.
  const locker = openDatabase(join(dataDir, "fanline.db"));
  onTestFinished(() => locker.close());
  locker.exec("pragma locking_mode = exclusive; begin exclusive");
  const backup = start(["backup", file, "--data-dir", dataDir]);
  await waitUntil("the draft", () => readdirSync(shelf).length > 1);
  expect(await backup.stop("SIGTERM")).toMatchObject({ code: 143 });
  expect([readdirSync(shelf), readFileSync(file, "utf8")]).toEqual([["feeds.db"], "good"]);
});

describeWith([postgresServer, redisServer], "pg_dump and pg_restore", () => {
  it("bring back one moment, under a warm Redis, to a process that ran throughout and to a new one", async () => {
    const [postgres, redis] = await Promise.all([forThisTest(startPostgres()), forThisTest(startRedis())]);
    const [programs, file] = [await postgresServer.obtain(), join(tempFolder("shelf"), "fanline.dump")];
    const options = { databaseUrl: postgres.url, redisUrl: redis.url };
    const dump = () =>
      run(join(programs, "pg_dump"), ["--schema=fanline", "--format=custom", `--file=${file}`, postgres.url]);
    const restore = () =>
      run(join(programs, "pg_restore"), [
        "--clean",
        "--if-exists",
        "--single-transaction",
        "--no-owner",
        `--dbname=${postgres.url}`,
        file,
      ]);

    const feeds = await open(options);
    const expectMoment = await writingDuring(feeds, dump);
    await waitUntil("fan-out", async () => (await feeds.stats()).unsettled === 0);
    expect(await redis.call("KEYS", "fanline:*[0-9]")).not.toEqual([]);
    // Beside a running process the restore can lose a deadlock, which undoes it whole.
    await waitUntil("the restore", restore);
    await waitUntil("the database", async () => (await feeds.readiness()).status === "ok");
    await expectMoment(feeds);

    await feeds.close();
    await restore();
    await expectMoment(await open(options));
  });
});
