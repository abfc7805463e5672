import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { accountName, Workload } from "../../src/workload/workload.js";
import { tempFolder } from "../../test/support/servers/process.js";
import { findProgram, run } from "../../test/support/servers/programs.js";
import type { Bench } from "../harness/bench.js";
import { meter } from "../harness/meter.js";
import { variablesOf } from "../harness/processes.js";
import { built, importInto } from "../harness/product.js";
import { alternate, type Sample } from "../harness/rounds.js";
import { startDurablePostgres } from "../harness/scaled-out.js";

const ROUNDS = 3;
const TABLES = ["accounts", "follows"];
const COUNT_FOLLOWS = "select cast(count(*) as integer) as count from";

interface Target {
  name: string;
  options: SettingOptions;
  erase(): Promise<unknown>;
  bulkLoad(): Promise<unknown>;
  countFollows(): Promise<unknown>;
}

/** Fanline gets names. The bulk loaders get finished rows, with keys and counts worked out. Gives the row count. */
async function writeFiles({ workload, size }: Bench, folder: string): Promise<number> {
  const accounts = size.importedFollows / size.followsEach;
  const graph = new Workload({ ...workload.options, accounts });
  const files = { edges: ["follower,followee"], accounts: [] as string[], follows: [] as string[] };
  for (const [account, followers] of graph.followerCounts().entries()) {
    const followees = graph.followees(account);
    files.accounts.push(`${account + 1},${accountName(account)},${followers},${followees.length},0,`);
    for (const followee of followees) {
      files.edges.push(`${accountName(account)},${accountName(followee)}`);
      files.follows.push(`${account + 1},${followee + 1},${files.follows.length + 1}`);
    }
  }
  for (const [name, lines] of Object.entries(files))
    await writeFile(join(folder, `${name}.csv`), `${lines.join("\n")}\n`);
  return files.follows.length;
}

function sqliteTarget(folder: string, shell: string): Target {
  const dataDir = join(folder, "data");
  const file = join(dataDir, "fanline.db");
  return {
    name: "SQLite",
    options: { dataDir },
    erase: () => rm(dataDir, { recursive: true, force: true }),
    bulkLoad: () =>
      run(
        shell,
        [
          "-bail",
          file,
          "pragma cache_size = -262144",
          ...TABLES.map((table) => `.import --csv ${table}.csv ${table}`),
        ],
        { cwd: folder },
      ),
    async countFollows() {
      const database = new Database(file);
      const count = database.prepare(`${COUNT_FOLLOWS} follows`).pluck().get();
      database.close();
      return count;
    },
  };
}

async function postgresTarget(bench: Bench, folder: string): Promise<Target> {
  const { url } = await startDurablePostgres(bench);
  const client = new pg.Client(url);
  await client.connect();
  bench.defer(() => client.end());
  return {
    name: "Postgres",
    options: { databaseUrl: url },
    erase: () => client.query("drop schema if exists fanline cascade"),
    async bulkLoad() {
      for (const table of TABLES) {
        const copy = client.query(copyFrom(`copy fanline.${table} from stdin (format csv)`));
        await pipeline(createReadStream(join(folder, `${table}.csv`)), copy);
      }
    },
    countFollows: async () => (await client.query(`${COUNT_FOLLOWS} fanline.follows`)).rows[0].count,
  };
}

/** The import command, start-up included, against each database's own loader into the same tables and indexes. */
export async function importFollows(bench: Bench): Promise<void> {
  const { report } = bench;
  const folder = tempFolder("bench");
  const rows = await writeFiles(bench, folder);
  report.note(`${rows} follows, in ${ROUNDS} rounds`);
  const targets = [await postgresTarget(bench, folder)];
  const shell = findProgram("sqlite3");
  if (shell) targets.push(sqliteTarget(folder, shell));
  else report.note("SQLite is left out: its loader needs the sqlite3 command on the PATH");

  for (const target of targets) {
    async function time(load: () => Promise<unknown>): Promise<Sample> {
      await target.erase();
      // Importing nothing makes the tables.
      await importInto(target.options);
      const sample = await meter({}, () => load().then(() => rows));
      assert.equal(await target.countFollows(), rows);
      return sample;
    }

    const command = [fileURLToPath(built("cli/main.js")), "import", "follows", join(folder, "edges.csv")];
    const env = { ...process.env, ...variablesOf(target.options) };
    const sides = await alternate(ROUNDS, {
      Fanline: () => time(() => run(process.execPath, command, { env })),
      "bulk loader": () => time(target.bulkLoad),
    });
    report.measured("rows/s", sides);
    report.ratio(`${target.name}: Fanline / bulk loader`, sides.Fanline, sides["bulk loader"], {
      atLeast: 0.5,
    });
  }
}
