import { FanlineError, isOutage } from "../../model/errors.js";
import type { Dialect, Lifetime, Row, Session, Step, Value } from "../sql/driver.js";
import type { Connection } from "./connection.js";
import { commitInDoubt } from "./errors.js";
import { NOT_ON_STANDBY } from "./pooled-read.js";
import { ABANDONED_AFTER_MS, LONG_STATEMENT_TIMEOUT_MS, STATEMENT_TIMEOUT_MS } from "./settings.js";
import { applySteps } from "./steps.js";

export interface Mode {
  begin: string;
  patienceMs: number;
}

/** Only `remote_apply` is stronger than `on`. The others skip the disk, a synchronous standby, or that standby's disk. */
const DURABLE = `set_config('synchronous_commit',
  case current_setting('synchronous_commit') when 'remote_apply' then 'remote_apply' else 'on' end, true)`;

/** Every setting is local to the transaction, so none depends on the server's defaults or leaks through a pooler. */
function mode(characteristics: string, patienceMs: number, idleMs: number): Mode {
  const begin = `begin isolation level ${characteristics};
    set local statement_timeout = ${patienceMs};
    set local lock_timeout = 0;
    set local idle_in_transaction_session_timeout = ${idleMs};
    set local jit = off;
    select ${DURABLE}, ${NOT_ON_STANDBY}`;
  return { begin, patienceMs };
}

export const WRITE: Mode = mode("read committed", STATEMENT_TIMEOUT_MS, ABANDONED_AFTER_MS);
export const MIGRATION: Mode = mode("read committed", LONG_STATEMENT_TIMEOUT_MS, ABANDONED_AFTER_MS);
export const SNAPSHOTS: Record<Lifetime, Mode> = {
  brief: mode("repeatable read, read only", STATEMENT_TIMEOUT_MS, ABANDONED_AFTER_MS),
  long: mode("repeatable read, read only", LONG_STATEMENT_TIMEOUT_MS, LONG_STATEMENT_TIMEOUT_MS),
};

/** Statements run in the order in which they were asked for. After one has failed, so do all the rest. */
export class Transaction implements Session {
  #begin: string | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #ended = false;

  constructor(
    private readonly connection: Connection,
    private readonly dialect: Dialect,
    { begin, patienceMs }: Mode,
  ) {
    this.#begin = begin;
    connection.patienceMs = patienceMs;
  }

  query<Result extends Row = Row>(sql: string, parameters: readonly Value[] = []): Promise<Result[]> {
    return this.#enqueue(async () => {
      // A statement without parameters can share a round trip with `begin`.
      if (parameters.length === 0) return this.connection.query<Result>(this.#takeBegin() + sql);
      await this.#ensureBegun();
      return this.connection.query<Result>(sql, parameters);
    });
  }

  insert(table: string, columns: readonly string[], rows: readonly Row[]): Promise<void> {
    return this.apply(rows.length > 0 ? [{ table, columns, rows }] : []);
  }

  apply(steps: readonly Step[]): Promise<void> {
    return this.#enqueue(async () => {
      if (steps.length === 0) return;
      await this.#ensureBegun();
      await applySteps(this.connection, this.dialect, steps);
    });
  }

  async commit(): Promise<void> {
    this.#ended = true;
    await this.#last;
    if (this.#begin) return;
    if (this.connection.failure) throw this.connection.failure;
    try {
      await this.connection.query("commit");
      if (this.connection.failure) throw this.connection.failure;
    } catch (error) {
      throw isOutage(error) ? commitInDoubt(error as FanlineError) : error;
    }
  }

  /** Never rejects: if the connection cannot roll back it is closed, which has the same effect. */
  async rollback(): Promise<void> {
    this.#ended = true;
    await this.#last.catch(() => {});
    if (this.#begin) return;
    await this.connection.query("rollback").catch((error: FanlineError) => this.connection.destroy(error));
  }

  #enqueue<Result>(statement: () => Promise<Result>): Promise<Result> {
    if (this.#ended) return Promise.reject(new FanlineError("internal", "The transaction has ended."));
    const result = this.#last.then(statement);
    this.#last = result;
    return result;
  }

  #takeBegin(): string {
    const begin = this.#begin ? `${this.#begin};` : "";
    this.#begin = undefined;
    return begin;
  }

  async #ensureBegun(): Promise<void> {
    if (this.#begin) await this.connection.query(this.#takeBegin());
  }
}
