import { createHmac } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.js";
import { openFanline } from "../../src/index.js";
import { launch, serve } from "../cli/fanline-process.js";
import { compiledCommand } from "../support/compiled.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { tempFolder } from "../support/servers/process.js";
import { redisServer, startRedis } from "../support/servers/redis.js";
import { blocksOf, PAGES } from "./guide.js";

/** Blocks that install or build, or need tools and accounts that the tests do not have. */
const NOT_RUN = /^(npm|docker|aws) |\bk6 run\b/m;
const runnable = (page) => blocksOf(page, "sh").filter((block) => !NOT_RUN.test(block));
const covered = new Set(["docs/guides/browser.md"]);

/** A page's shell blocks as one script, in a folder whose embedded database has a timeline for alice. */
function shellOf(name: string) {
  const page = `docs/${name}.md`;
  covered.add(page);
  return async (files = {}) => {
    const cwd = tempFolder("shell");
    const dataDir = join(cwd, "fanline-data");
    const feeds = await openFanline({ dataDir });
    await feeds.follow("alice", "bob");
    await feeds.post({ author: "bob", text: "Seeded" });
    await feeds.createToken({ account: "alice" });
    await feeds.close();
    const fanline = `#!/bin/sh\nexec "${process.execPath}" "${compiledCommand()}" "$@"\n`;
    for (const [file, content] of Object.entries({ fanline, ...files })) {
      writeFileSync(join(cwd, file), content, { mode: 0o700 });
    }
    const run = (edit = (script) => script, env = {}) => {
      // What runs until it is stopped takes the shell's place, so that it ends with the test.
      const script = edit(runnable(page).join("")).replace(/(fanline (serve|demo)|curl -N)/, "exec $1");
      const PATH = [cwd, env.PATH, process.env.PATH].filter(Boolean).join(delimiter);
      return launch("bash", ["-euo", "pipefail", "-c", script], {
        cwd,
        env: { FANLINE_PORT: "0", ...env, PATH },
      });
    };
    const runBesideServer = async (edit = (script) => script) => {
      const { port } = new URL((await serve(dataDir)).url);
      return run((script) => edit(script).replace(/(localhost|127.0.0.1):4180/g, `127.0.0.1:${port}`), {
        FANLINE_PORT: port,
      });
    };
    return { cwd, dataDir, run, runBesideServer };
  };
}

async function outputOf(started) {
  const { code, stdout, stderr } = await (await started).ended;
  expect(code, stderr + stdout).toBe(0);
  return stdout + stderr;
}

const shells = Object.fromEntries(
  ["http-api", "cli", "routing", "live", "settings", "console", "import-export", "deployment", "runbook"].map(
    (name) => [name, shellOf(name)],
  ),
);

it("leaves out no page that has a script", () => {
  expect(PAGES.filter((page) => runnable(page).length > 0 && !covered.has(page))).toEqual([]);
});

it("runs the HTTP API's calls, and derives the secret that signs tokens", async () => {
  const output = await outputOf((await shells["http-api"]()).runBesideServer());
  expect(output).toMatch(/"items":\[\{[^}]*"Hello"/);
  const [, signed, signature] = /"token":"(.*)\.(.*?)"/.exec(output);
  const [secret] = /\b[0-9a-f]{64}$/m.exec(output);
  expect(createHmac("sha256", secret).update(signed).digest("base64url")).toBe(signature);
});

it("runs the command line's examples", async () => {
  expect(await outputOf((await shells.cli()).runBesideServer())).toMatch(
    /Seeded.*"status":"ok".*2 accounts.*Replayed 0/s,
  );
});

it("runs routing's controls, and its simulations at a small size", async () => {
  const follows = Array.from({ length: 200 }, (_, at) => `${at},${at % 7}\n${at},${(at * at) % 50}\n`).join(
    "",
  );
  const { runBesideServer } = await shells.routing({ "follows.csv": follows });
  const shrink = (script) =>
    script.replace(/^fanline simulate[^#\n]*/gm, (command) => {
      return `${command} --requests 100 --rounds 3 ${command.includes(".csv") ? "" : "--accounts 200"} `;
    });
  expect(await outputOf(runBesideServer(shrink))).toMatch(/Writes.*Writes/s);
});

it("opens a live stream", async () => {
  await (await (await shells.live()).runBesideServer()).printed(/^: at n\w+\nid: n\w+$/m);
});

it.each([
  ["settings", /listening on/],
  ["console", /#.*key=/],
])("starts what the %s page starts", async (name, pattern) => {
  const started = (await shells[name]()).run();
  await started.printed(pattern);
  expect((await started.stop("SIGTERM")).code).toBe(0);
});

describeWith([postgresServer, redisServer], "with Postgres", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let PATH: string;
  beforeAll(async () => {
    [postgres, PATH] = [await startPostgres(), await postgresServer.obtain()];
  });
  afterAll(() => postgres.stop());

  async function timelineIn(options) {
    const feeds = await openFanline(options);
    const { items } = await feeds.timeline("alice").finally(() => feeds.close());
    return items.map((post) => post.text);
  }

  it("imports and exports", async () => {
    const { run } = await shells["import-export"]({
      "follows.csv": "follower,followee\nalice,a\n",
      "f.csv": "fan,idol\nalice,b\n",
      "f.txt": "1 c alice\n",
      "following_accounts.csv": "Account address,Show boosts,Notify on new posts\nb,true,false\n",
      "posts.jsonl.gz": gzipSync('{"author":"a","text":"zipped"}\n'),
      "p.csv": "author,title,date\nb,titled,whenever\n",
    });
    const table =
      "create table posts as select 'c' user_id, 'copied' body, now() - interval '1 day' created_at, 1 id";
    const edit = (script) =>
      `psql app -c "${table}"\n${script}`.replace(
        /(?<=psql )app|postgres:\/\/localhost\/app/g,
        `'${postgres.url}'`,
      );
    await outputOf(run(edit, { PATH, FANLINE_DATABASE_SCHEMA: "imported" }));
    const texts = await timelineIn({ databaseUrl: postgres.url, databaseSchema: "imported" });
    expect(texts).toEqual(["titled", "zipped", "Seeded", "copied"]);
  });

  it("moves from embedded to Postgres and Redis", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const { run, dataDir } = await shells.deployment();
    const edit = (script) => script.replace(/postgres:[^']*/, postgres.url).replace(/redis:[^']*/, redis.url);
    const [, url] = await run(edit, { FANLINE_DATABASE_SCHEMA: "moved" }).printed(/listening on (\S+)/);
    const client = createClient({ url, token: readFileSync(join(dataDir, "admin.key"), "utf8") });
    expect((await client.timeline("alice")).items).toMatchObject([{ text: "Seeded" }]);
    expect(await client.status()).toMatchObject({ dependencies: { database: "up", cache: "up" } });
  });

  it("backs up and restores both databases", async () => {
    const { run, dataDir } = await shells.runbook({ "late.csv": "author,text\nbob,Late\n" });
    const edit = (script) =>
      script
        .replaceAll("/backups/", "")
        .replace(
          "pg_dump",
          `fanline export all.jsonl\nexport FANLINE_DATABASE_URL='${postgres.url}'\nfanline import all all.jsonl\n$&`,
        )
        .replace(/^(mv|pg_restore) /gm, "fanline import posts late.csv\n$&");
    await outputOf(run(edit, { PATH }));
    for (const options of [{ dataDir }, { databaseUrl: postgres.url }]) {
      expect(await timelineIn(options)).toEqual(["Seeded"]);
    }
  });
});
