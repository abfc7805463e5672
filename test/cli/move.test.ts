import { afterAll, beforeAll, expect, it } from "vitest";
import { openStore } from "../../src/backends/open.js";
import { openFanline } from "../../src/index.js";
import { SILENT } from "../../src/ports/logger.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { redisServer, startRedis } from "../support/servers/redis.js";
import { fanline, freshDataDir, start } from "./fanline-process.js";

const ACCOUNTS = ["alice", "007", " spaced ", "#tag", "1.5E+18", "Zoë"];
const source = { dataDir: freshDataDir() };

async function everything(options) {
  const feeds = await openFanline(options);
  const views = ACCOUNTS.map(async (account) => [
    (await feeds.timeline(account, { limit: 200 })).items,
    (await feeds.following(account)).items,
    await feeds.getAccount(account),
  ]);
  return Promise.all(views).finally(() => feeds.close());
}

beforeAll(async () => {
  const feeds = await openFanline(source);
  const pick = (at) => ACCOUNTS[at % ACCOUNTS.length];
  for (let at = 0; at < 12; at++) await feeds.follow(pick(at), pick(at * 2 + (at > 5 ? 1 : 3)));
  const results = await feeds.batch(
    Array.from({ length: 90 }, (_, at) => ({
      op: "post",
      author: pick(at),
      text: at % 7 ? `"${at}"\r\n\u2028` : "",
      createdAt: at % 4 ? new Date(at % 5) : undefined,
      externalId: at % 2 ? `e${at}` : undefined,
      feeds: at % 3 ? [] : [pick(at + 1)],
      data: at % 5 ? undefined : { at },
    })),
  );
  await feeds.editPost(results[1].post.id, { text: "edited" });
  await feeds.deletePost(results[2].post.id);
  await feeds.unfollow(pick(0), pick(3));
  await feeds.updateAccount("alice", { data: { name: "Alice" } });
  await feeds.close();
});

it("reproduces every timeline, ids included, from a gzipped export", async () => {
  const target = { dataDir: freshDataDir() };
  const file = `${target.dataDir}.jsonl.gz`;
  expect((await fanline(["export", file, "--data-dir", source.dataDir])).code).toBe(0);
  expect((await fanline(["import", "all", file, "--data-dir", target.dataDir])).code).toBe(0);
  const expected = await everything(source);
  expect(expected[0][0].length).toBeGreaterThan(20);
  expect(await everything(target)).toEqual(expected);
});

describeWith([postgresServer, redisServer], "on Postgres", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let redis: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  });
  afterAll(() => Promise.all([postgres?.stop(), redis?.stop()]));

  it("reproduces every timeline, ids included, from a piped export", async () => {
    const { stdout: input } = await fanline(["export", "--data-dir", source.dataDir]);
    const imported = await fanline(["import", "all", "-", "--database-url", postgres.url], { input });
    expect(imported).toMatchObject({ code: 0, stderr: "" });
    expect(await everything({ databaseUrl: postgres.url })).toEqual(await everything(source));
  });

  it("runs workers, with probes only on a port that was asked for", async () => {
    const env = {
      FANLINE_DATABASE_URL: postgres.url,
      FANLINE_DATABASE_SCHEMA: "workers",
      FANLINE_REDIS_URL: redis.url,
    };
    const [plain, probed] = [start(["worker"], env), start(["worker", "--port", "0"], env)];
    const [url] = await probed.printed(/http:\S+/);
    expect(await (await fetch(`${url}/readyz`)).json()).toMatchObject({ dependencies: { database: "up" } });
    await plain.printed(/^Fanline worker is running\n$/);
    for (const worker of [plain, probed]) expect((await worker.stop("SIGTERM")).code).toBe(0);
  });

  it("lists and replays dead letters", async () => {
    const env = { FANLINE_DATABASE_URL: postgres.url, FANLINE_DATABASE_SCHEMA: "letters" };
    const { store } = await openStore(resolveSettings({}, env), SILENT);
    await store.backlog.park({ position: null, body: "?", error: "not an event\u001b[2J", timeMs: 0 });
    await store.close();
    const [, id] = /^(\d+) .*not an event\\u001b\[2J\n$/.exec(
      (await fanline(["dead-letters"], { env })).stdout,
    );
    const replay = () => fanline(["dead-letters", "replay", id], { env });
    expect(await replay()).toMatchObject({ code: 0, stdout: "Replayed 1 dead letter.\n" });
    expect(await replay()).toMatchObject({ code: 1, stdout: "Replayed 0 dead letters.\n" });
  });
});

it.each([
  [
    "when two databases are named",
    "feeds.jsonl",
    { FANLINE_DATABASE_URL: "postgres://127.0.0.1:1/none" },
    /each name a database/,
  ],
  ["under the name of a table", "feeds.csv", {}, /JSON Lines/],
])("refuses to export %s", async (_, name, env, message) => {
  const run = await fanline(["export", `${source.dataDir}/${name}`, "--data-dir", source.dataDir], { env });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
