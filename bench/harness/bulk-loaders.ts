// Each database's own loader. It is given finished rows: the very ones that an import by Fanline made.
import { createReadStream, createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom, to as copyTo } from "pg-copy-streams";
import { openDatabase } from "../../src/model/sqlite.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { run } from "../../test/support/servers/programs.js";

export interface BulkLoader {
  dump(tables: string[], folder: string): Promise<unknown>;
  /** Gives the milliseconds that it took, without starting or connecting. */
  load(tables: string[], folder: string): Promise<number>;
  count(table: string): Promise<number>;
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

function postgresLoader(url: string): BulkLoader {
  async function connected<Result>(use: (client: pg.Client) => Promise<Result>): Promise<Result> {
    const client = new pg.Client({ connectionString: url, options: "-c search_path=fanline" });
    await client.connect();
    return use(client).finally(() => client.end());
  }
  return {
    dump: (tables, folder) =>
      connected(async (client) => {
        for (const table of tables)
          await pipeline(
            client.query(copyTo(`copy ${table} to stdout`)),
            createWriteStream(join(folder, table)),
          );
      }),
    load: (tables, folder) =>
      connected((client) =>
        timed(async () => {
          for (const table of tables)
            await pipeline(
              createReadStream(join(folder, table)),
              client.query(copyFrom(`copy ${table} from stdin`)),
            );
        }),
      ),
    count: (table) =>
      connected(async (client) =>
        Number((await client.query(`select count(*) from ${table}`)).rows[0].count),
      ),
  };
}

function sqliteLoader(file: string): BulkLoader {
  const shell = (commands: string[], cwd: string): Promise<unknown> =>
    run("sqlite3", ["-bail", file, "pragma cache_size = -262144", ...commands], { cwd });
  function column(sql: string): unknown[] {
    const database = openDatabase(file, { returnArrays: true });
    const values = database.prepare(sql).all().flat();
    database.close();
    return values;
  }
  /** CSV has no null, and empty strings would fill the partial indexes on posts. So those pass through memory. */
  function commandsFor(table: string): string[] {
    if (table !== "posts") return [`.import --csv ${table} ${table}`];
    const names = column("select name from pragma_table_info('posts')");
    return [
      `pragma temp_store = memory; create temp table staged (${names})`,
      ".import --csv --schema temp posts staged",
      `insert into posts select ${names.map((name) => `nullif(${name}, '')`)} from staged`,
    ];
  }
  return {
    dump: (tables, folder) =>
      shell(
        [".mode csv", ...tables.flatMap((table) => [`.once ${table}`, `select * from ${table}`])],
        folder,
      ),
    async load(tables, folder) {
      const commands = tables.flatMap(commandsFor);
      const startUpMs = await timed(() => shell([], folder));
      return Math.max(1, (await timed(() => shell(commands, folder))) - startUpMs);
    },
    count: async (table) => Number(column(`select count(*) from ${table}`)[0]),
  };
}

export function bulkLoader({ databaseUrl, dataDir }: SettingOptions): BulkLoader {
  return databaseUrl ? postgresLoader(databaseUrl) : sqliteLoader(join(dataDir as string, "fanline.db"));
}
