import { FanlineError, messageOf } from "../../model/errors.js";
import { Stopwatch } from "../../model/stopwatch.js";
import type { Logger } from "../../ports/logger.js";
import type { Dialect, Driver, Lifetime, Row, Session, Value } from "../sql/driver.js";
import { type Migration, pendingMigrations } from "../sql/migrations/migration.js";
import type { Connection } from "./connection.js";
import { postgresDialect } from "./dialect.js";
import { applyMigrations, readFormat } from "./migrate.js";
import { Pools, type Purpose } from "./pools.js";
import { checkSchemaName } from "./settings.js";
import { targetsOf } from "./targets.js";
import { MIGRATION, type Mode, SNAPSHOTS, Transaction, WRITE } from "./transaction.js";

export interface PostgresOptions {
  url: string;
  schema: string;
  logger: Logger;
}

const WARNING_INTERVAL_MS = 10_000;

export async function openPostgresDriver({ url, schema, logger }: PostgresOptions): Promise<Driver> {
  checkSchemaName(schema);
  const pools = new Pools(targetsOf(url));
  try {
    await pools.open();
  } catch (error) {
    await pools.close();
    throw error;
  }
  return new PostgresDriver(pools, schema, logger);
}

class PostgresDriver implements Driver {
  readonly dialect: Dialect;
  readonly reserved: Driver;
  readonly #inFlight = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;
  #warnedAtMs = Number.NEGATIVE_INFINITY;
  /** What was last reported as failing, until it works again. */
  #failing: Purpose | undefined;

  constructor(
    private readonly pools: Pools,
    private readonly schema: string,
    private readonly logger: Logger,
  ) {
    this.dialect = postgresDialect(schema);
    this.reserved = {
      dialect: this.dialect,
      query: (sql, parameters) => this.#borrow("catchUp", (connection) => connection.read(sql, parameters)),
      snapshot: (lifetime) => this.#snapshot("catchUp", lifetime),
      transaction: (work) => this.#transact("commits", WRITE, work),
      migrate: (migrations) => this.migrate(migrations),
      close: () => this.close(),
    };
  }

  query<Result extends Row = Row>(sql: string, parameters?: readonly Value[]): Promise<Result[]> {
    const stopwatch = Stopwatch.running;
    const answer = this.#borrow("reads", (connection) => {
      const rows = connection.read<Result>(sql, parameters);
      stopwatch?.statement(rows);
      return rows;
    });
    return Stopwatch.across(answer);
  }

  transaction<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#transact("writes", WRITE, work);
  }

  snapshot(lifetime: Lifetime): ReturnType<Driver["snapshot"]> {
    return this.#snapshot(lifetime === "long" ? "exports" : "reads", lifetime);
  }

  #snapshot(purpose: Purpose, lifetime: Lifetime): ReturnType<Driver["snapshot"]> {
    return this.#track(purpose, async () => {
      const connection = await this.pools.take(purpose);
      const transaction = new Transaction(connection, this.dialect, SNAPSHOTS[lifetime]);
      let closing: Promise<void> | undefined;
      const close = (): Promise<void> => {
        closing ??= transaction.rollback().then(() => this.pools.release(connection));
        return closing;
      };
      try {
        // The first select fixes the moment.
        await transaction.query("select 1");
      } catch (error) {
        await close();
        throw error;
      }
      return { query: transaction.query.bind(transaction), close };
    });
  }

  async migrate(migrations: readonly Migration[]): Promise<{ from: number; to: number }> {
    const { dialect, schema } = this;
    let from = await readFormat(this, dialect, schema);
    if (pendingMigrations(migrations, from).length > 0) {
      from = await this.#transact("writes", MIGRATION, (session) =>
        applyMigrations(session, dialect, schema, migrations),
      );
    }
    return { from, to: migrations.length };
  }

  /** Lets the calls under way finish. */
  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#inFlight).then(() => this.pools.close());
    return this.#closing;
  }

  #transact<Result>(
    purpose: Purpose,
    mode: Mode,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    return this.#borrow(purpose, async (connection) => {
      const transaction = new Transaction(connection, this.dialect, mode);
      try {
        const result = await work(transaction);
        await transaction.commit();
        return result;
      } catch (error) {
        await transaction.rollback();
        throw error;
      }
    });
  }

  #borrow<Result>(purpose: Purpose, use: (connection: Connection) => Promise<Result>): Promise<Result> {
    return this.#track(purpose, async () => {
      const connection = await this.pools.take(purpose);
      try {
        return await use(connection);
      } finally {
        this.pools.release(connection);
      }
    });
  }

  /** Counts a call as under way, and logs when an outage begins and ends. */
  async #track<Result>(purpose: Purpose, call: () => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new FanlineError("closed", "The database connection has been closed.");
    const pending = call();
    this.#inFlight.add(pending);
    try {
      const result = await pending;
      if (this.#failing === purpose) {
        this.#failing = undefined;
        this.logger.info({}, "Postgres is available again");
      }
      return result;
    } catch (error) {
      const outage = error instanceof FanlineError && error.code === "unavailable";
      if (outage && performance.now() > this.#warnedAtMs + WARNING_INTERVAL_MS) {
        this.#warnedAtMs = performance.now();
        this.#failing = purpose;
        this.logger.warn({ error: messageOf(error) }, "Postgres is unavailable");
      }
      throw error;
    } finally {
      this.#inFlight.delete(pending);
    }
  }
}
