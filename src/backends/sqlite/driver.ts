import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { FanlineError, messageOf } from "../../model/errors.js";
import { pause } from "../../model/retry.js";
import { failedWith } from "../../model/sqlite.js";
import type { Driver, Session } from "../sql/driver.js";
import { type Migration, pendingMigrations } from "../sql/migrations/migration.js";
import { Checkpoints } from "./checkpoints.js";
import { Connection, isBusy } from "./connection.js";
import { SQLITE } from "./dialect.js";

export const DATABASE_FILE = "fanline.db";

/** "Fanl", in the file's header. */
const APPLICATION_ID = 0x46616e6c;
const LOCK_WAIT_MS = 30_000;

/** The writer maps nothing: it keeps its own cache, and a long import would bring the whole file into its memory. */
function connectReader(path: string, options?: { readOnly: boolean }): Connection {
  const connection = new Connection(path, options);
  // Every commit empties the other connections' page caches; mapped pages cost nothing to get back.
  connection.run("pragma mmap_size = 2147418112");
  return connection;
}

/** Waits for another process's lock without blocking the event loop, as SQLite's own wait would. */
async function whenFree<Result>(attempt: () => Result): Promise<Result> {
  for (const deadline = performance.now() + LOCK_WAIT_MS; ; await pause(1)) {
    try {
      return attempt();
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
    }
  }
}

/** SQLite opens a file that it may not write as read-only, and says so only at the first write. */
function requireWritable(connection: Connection): void {
  connection.run("begin");
  try {
    connection.run("pragma user_version = 0");
  } catch (error) {
    if (!isBusy(error)) throw error;
  } finally {
    connection.rollBack();
  }
}

function versionOf(connection: Connection): number {
  const [[id, version, tables] = []] = connection.run(
    "select application_id, user_version, (select count(*) from sqlite_schema) " +
      "from pragma_application_id, pragma_user_version",
  );
  if (Number(id) === APPLICATION_ID || Number(tables) === 0) return Number(version);
  throw new FanlineError(
    "incompatible_database",
    `${connection.path} is not a Fanline database. Set FANLINE_DATA_DIR to another folder.`,
  );
}

/** The page caches are one part in `dividedBy` of their usual size. */
export async function openSqliteDriver(dataDir: string, dividedBy = 1): Promise<Driver> {
  const path = join(resolve(dataDir), DATABASE_FILE);
  let opened: Connection | undefined;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    opened = await whenFree(() => new Connection(path, { timeout: 0 }));
    requireWritable(opened);
  } catch (error) {
    opened?.close();
    if (error instanceof FanlineError && !failedWith(error.cause, "readOnly", "cannotOpen")) throw error;
    throw new FanlineError(
      "invalid_setting",
      `Cannot open ${path} (${messageOf(error)}). Set FANLINE_DATA_DIR to a folder that you can write to.`,
      { cause: error },
    );
  }
  const writer = opened;
  // Reads have a connection of their own, or they would see the rows of a transaction in progress.
  const reader = connectReader(path);
  const oneWriter = pLimit(1);
  const checkpoints = new Checkpoints(writer);

  function transaction<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    return oneWriter(async () => {
      await whenFree(() => writer.run("begin immediate"));
      try {
        const result = await work(writer);
        checkpoints.beforeCommit();
        writer.run("commit");
        return result;
      } finally {
        writer.rollBack();
      }
    });
  }

  async function migrate(migrations: readonly Migration[]): Promise<{ from: number; to: number }> {
    const to = migrations.length;
    const current = pendingMigrations(migrations, versionOf(reader)).length === 0;
    await whenFree(() => writer.run("pragma journal_mode = wal"));
    for (const pragma of [
      "synchronous = full",
      "fullfsync = on",
      "secure_delete = on",
      `cache_size = -${Math.ceil(65_536 / dividedBy)}`,
      "temp_store = memory",
      // Or the write-ahead log would stay as large as one long export or backup made it.
      "journal_size_limit = 67108864",
    ]) {
      await whenFree(() => writer.run(`pragma ${pragma}`));
    }
    // For the pages that are not mapped: those of the write-ahead log, and those past 2 GB.
    reader.run(`pragma cache_size = -${Math.ceil(16_000 / dividedBy)}`);
    if (current) return { from: to, to };
    return transaction(async () => {
      const from = versionOf(writer);
      for (const sql of pendingMigrations(migrations, from).flatMap((step) => step(SQLITE))) writer.run(sql);
      writer.run(`pragma application_id = ${APPLICATION_ID}`);
      writer.run(`pragma user_version = ${to}`);
      return { from, to };
    });
  }

  return {
    dialect: SQLITE,
    query: (sql, parameters) => reader.query(sql, parameters),
    transaction,
    migrate,

    async snapshot() {
      const connection = connectReader(path, { readOnly: true });
      connection.run("begin");
      return {
        query: (sql, parameters) => connection.query(sql, parameters),
        close: async () => connection.close(),
      };
    },

    close: () =>
      oneWriter(() => {
        reader.close();
        writer.close();
      }),
  };
}
