import Database from "better-sqlite3";
import { FanlineError } from "../../model/errors.js";
import type { Row, Session, Step, Value } from "../sql/driver.js";

/** A few fixed sizes, so that each is prepared once. */
const ROWS_PER_INSERT = [64, 8, 1];

const OUTAGE = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|READONLY|CANTOPEN|NOMEM|PROTOCOL)/;

export function isBusy(error: unknown): boolean {
  const cause = error instanceof FanlineError ? error.cause : error;
  return cause instanceof Database.SqliteError && cause.code.startsWith("SQLITE_BUSY");
}

export function isForbidden({ cause }: FanlineError): boolean {
  return cause instanceof Database.SqliteError && /^SQLITE_(READONLY|CANTOPEN)/.test(cause.code);
}

export function translate(error: unknown, path: string): unknown {
  if (!(error instanceof Database.SqliteError)) return error;
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(error.code)) {
    const detail = `${path} is damaged or is not a database (${error.message}). Restore it from a backup.`;
    return new FanlineError("incompatible_database", detail, { cause: error });
  }
  if (!OUTAGE.test(error.code)) return error;
  return new FanlineError("unavailable", `The SQLite database cannot be used: ${error.message}`, {
    cause: error,
  });
}

/** Keeps each statement prepared. They are a fixed set, as values only ever travel as parameters. */
export class Connection implements Session {
  /** How many rows `insert` has added so far. */
  inserted = 0;
  private readonly statements = new Map<string, { statement: Database.Statement; order: number[] }>();

  constructor(readonly database: Database.Database) {
    database.defaultSafeIntegers();
  }

  run<Result extends Row = Row>(sql: string, parameters: readonly Value[] = []): Result[] {
    return this.guarded(() => {
      const { statement, order } = this.prepare(sql);
      const values = order.map((at) => parameters[at]);
      if (statement.reader) return statement.all(values) as Result[];
      statement.run(values);
      return [];
    });
  }

  async query<Result extends Row = Row>(sql: string, parameters?: readonly Value[]): Promise<Result[]> {
    return this.run<Result>(sql, parameters);
  }

  async insert(table: string, columns: readonly string[], rows: readonly Row[]): Promise<void> {
    const places = `(${columns.map(() => "?").join()})`;
    let at = 0;
    this.guarded(() => {
      for (const count of ROWS_PER_INSERT) {
        if (rows.length - at < count) continue;
        // "or fail" spares the statement a journal of its own. A failure takes the whole transaction back anyway.
        const { statement } = this.prepare(
          `insert or fail into ${table} (${columns.join()}) values ${Array(count).fill(places).join()}`,
        );
        for (; rows.length - at >= count; at += count)
          statement.run(...([] as Value[]).concat(...rows.slice(at, at + count)));
      }
    });
    this.inserted += rows.length;
  }

  async apply(steps: readonly Step[]): Promise<void> {
    for (const step of steps) {
      if ("sql" in step) this.run(step.sql, step.parameters);
      else await this.insert(step.table, step.columns, step.rows);
    }
  }

  private guarded<Result>(use: () => Result): Result {
    if (!this.database.open) throw new FanlineError("closed", "Fanline has been closed");
    try {
      return use();
    } catch (error) {
      throw translate(error, this.database.name);
    }
  }

  private prepare(sql: string): { statement: Database.Statement; order: number[] } {
    let prepared = this.statements.get(sql);
    if (!prepared) {
      // Binding by place is faster than by name.
      const order = Array.from(sql.matchAll(/\$(\d+)/g), ([, number]) => Number(number) - 1);
      const statement = this.database.prepare(sql.replace(/\$\d+/g, "?"));
      prepared = { statement: statement.reader ? statement.raw() : statement, order };
      this.statements.set(sql, prepared);
    }
    return prepared;
  }
}
