import { FanlineError } from "../../model/errors.js";
import { type Database, failedWith, openDatabase, type Statement } from "../../model/sqlite.js";
import type { Row, Session, Step, Value } from "../sql/driver.js";

/** A few fixed sizes, so that each is prepared once. */
const ROWS_PER_INSERT = [64, 8, 1];

export function isBusy(error: unknown): boolean {
  return failedWith(error instanceof FanlineError ? error.cause : error, "busy");
}

export function translate(error: unknown, path: string): unknown {
  if (failedWith(error, "notADatabase", "corrupt")) {
    const detail = `${path} is damaged or is not a database (${error.message}). Restore it from a backup.`;
    return new FanlineError("incompatible_database", detail, { cause: error });
  }
  if (!failedWith(error, "busy", "locked", "full", "io", "readOnly", "cannotOpen", "noMemory", "protocol"))
    return error;
  return new FanlineError("unavailable", `The SQLite database cannot be used: ${error.message}`, {
    cause: error,
  });
}

function execute(statement: Statement, values: readonly (Value | undefined)[]): Row[] {
  // The binding would cut the text there, and so act on another name. Postgres refuses it too.
  for (const value of values)
    if (typeof value === "string" && value.includes("\0")) throw new Error("Text for SQLite cannot hold NUL");
  // `all` serves writes too, and costs less than `run`, which builds an object to report its changes.
  return statement.all(...values);
}

/** Keeps each statement prepared. They are a fixed set, as values only ever travel as parameters. */
export class Connection implements Session {
  /** How many rows `insert` has added so far. */
  inserted = 0;
  readonly database: Database;
  private closed = false;
  private readonly statements = new Map<string, { statement: Statement; order: number[] }>();

  constructor(
    readonly path: string,
    options: { readOnly?: boolean; timeout?: number } = {},
  ) {
    this.database = openDatabase(path, { ...options, readBigInts: true, returnArrays: true });
  }

  run<Result extends Row = Row>(sql: string, parameters: readonly Value[] = []): Result[] {
    return this.guarded(() => {
      const { statement, order } = this.prepare(sql);
      return execute(
        statement,
        order.map((at) => parameters[at]),
      ) as Result[];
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
          execute(statement, ([] as Value[]).concat(...rows.slice(at, at + count)));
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

  /** Takes back the open transaction, unless SQLite has already done so. */
  rollBack(): void {
    if (!this.closed && this.database.isTransaction) this.run("rollback");
  }

  close(): void {
    if (!this.closed) this.database.close();
    this.closed = true;
  }

  private guarded<Result>(use: () => Result): Result {
    if (this.closed) throw new FanlineError("closed", "Fanline has been closed");
    try {
      return use();
    } catch (error) {
      throw translate(error, this.path);
    }
  }

  private prepare(sql: string): { statement: Statement; order: number[] } {
    let prepared = this.statements.get(sql);
    if (!prepared) {
      // Binding by place is faster than by name.
      const order = Array.from(sql.matchAll(/\$(\d+)/g), ([, number]) => Number(number) - 1);
      prepared = { statement: this.database.prepare(sql.replace(/\$\d+/g, "?")), order };
      this.statements.set(sql, prepared);
    }
    return prepared;
  }
}
