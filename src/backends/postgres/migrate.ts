import { createHash } from "node:crypto";
import pg from "pg";
import type { Dialect, Session } from "../sql/driver.js";
import { type Migration, pendingMigrations } from "../sql/migrations/migration.js";

const FORMAT_TABLE = "fanline_format";

/** 0 if Fanline has no tables in the schema. It only reads. */
export async function readFormat(
  session: Pick<Session, "query">,
  dialect: Dialect,
  schema: string,
): Promise<number> {
  const found = await session.query(
    "select 1 from pg_catalog.pg_tables where schemaname = $1 and tablename = $2",
    [schema, FORMAT_TABLE],
  );
  if (found.length === 0) return 0;
  const [row] = await session.query<[number]>(`select version from ${dialect.table(FORMAT_TABLE)}`);
  return row?.[0] ?? 0;
}

/** Resolves to the format that it found, once any other process that was migrating had finished. */
export async function applyMigrations(
  session: Session,
  dialect: Dialect,
  schema: string,
  migrations: readonly Migration[],
): Promise<number> {
  // Unlike a session's lock, a transaction's is safe behind a pooler.
  const key = createHash("sha256").update(`fanline ${schema}`).digest().readBigInt64BE();
  await session.query("select pg_advisory_xact_lock($1)", [key]);
  const from = await readFormat(session, dialect, schema);
  const pending = pendingMigrations(migrations, from);
  if (pending.length === 0) return from;

  const format = dialect.table(FORMAT_TABLE);
  if (from === 0) {
    // `if not exists` would need the right to create schemas even when this one exists.
    const found = await session.query("select 1 from pg_catalog.pg_namespace where nspname = $1", [schema]);
    if (found.length === 0) await session.query(`create schema ${pg.escapeIdentifier(schema)}`);
    await session.query(
      `create table ${format} (version integer primary key); insert into ${format} values (0)`,
    );
  }
  for (const statement of pending.flatMap((migration) => migration(dialect))) await session.query(statement);
  await session.query(`update ${format} set version = $1`, [migrations.length]);
  return from;
}
