import type { Socket } from "node:net";
import { finished } from "node:stream/promises";
import type pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { FanlineError, isOutage } from "../../model/errors.js";
import type { Row, Value } from "../sql/driver.js";
import { STANDBY, statementError, unavailable } from "./errors.js";
import { pooledRead } from "./pooled-read.js";
import { STATEMENT_TIMEOUT_MS } from "./settings.js";
import type { Target } from "./targets.js";
import type { Watchdog } from "./watchdog.js";

const SILENCE_MS = 1_000;
/**
 * How many times in a row the server may know nothing of a statement. Once proves nothing, as it or its answer may
 * have been on its way. Where several poolers share an address, it may be in the queue of one that was not asked.
 */
const MISSES = { direct: 1, pooled: 10 };
const PREPARED_STATEMENTS = 200;
/** A plan that was made for a small table is wrong for a large one, and tables can grow faster than they are analyzed. */
const PLAN_LIFETIME_MS = 2_000;
/** With a longer parameter than this, planning afresh costs little and a stale plan could cost a lot. */
const BULK_CHARACTERS = 8_192;
const OLDEST_VERSION = 15;

const GREETING = `select pg_backend_pid(), pg_is_in_recovery()::integer,
  current_setting('server_encoding'), current_setting('server_version_num')::integer / 10000,
  current_setting('transaction_read_only')`;

export function isBulky(parameters: readonly Value[]): boolean {
  return parameters.some((value) => typeof value === "string" && value.length > BULK_CHARACTERS);
}

/** `pg` gives a list of results if there were several statements. */
function lastRows<Result extends Row>(results: unknown): Result[] {
  return ((Array.isArray(results) ? results.at(-1) : results) as pg.QueryArrayResult<Result>).rows;
}

export interface Surroundings {
  target: Target;
  watchdog: Watchdog;
  /** Called when a connection hangs, after which the idle ones are not to be trusted. */
  onHang(): void;
}

/** One connection, which runs one statement at a time and rejects only with `FanlineError`. */
export class Connection {
  /** How long a statement may take while the server is seen to work on it. */
  patienceMs: number = STATEMENT_TIMEOUT_MS;
  /** Set once it is of no more use. */
  failure: FanlineError | undefined;
  readonly #socket: Socket;
  readonly #tag: string;
  readonly #address: string;
  /** Undefined behind a pooler, where the next statement may reach another backend. */
  #prepared: Map<string, { name: string; text: string }> | undefined;
  #plannedAtMs = performance.now();
  #running: { startMs: number; misses: number } | undefined;

  constructor(
    readonly client: pg.PoolClient,
    private readonly surroundings: Surroundings,
  ) {
    this.#address = surroundings.target.address;
    this.#tag = surroundings.watchdog.newTag();
    this.#socket = client.connection.stream as Socket;
    this.#socket.setTimeout(SILENCE_MS).on("timeout", () => this.#onSilence());
    client.on("error", (error) => {
      this.failure ??= statementError(this.#address, error);
    });
    client.on("notice", ({ routine }) => {
      // If its wait for a standby is cancelled, Postgres gives this warning and then reports a good commit.
      if (routine === "SyncRepWaitForLSN")
        this.failure ??= unavailable(this.#address, "no standby confirmed");
    });
  }

  /** Checks what is at the other end. */
  async greet(): Promise<void> {
    const address = this.#address;
    const [greeting] = await this.query<[number, number, string, number, string]>(GREETING);
    const [pid, standby, encoding, version, readOnly] = greeting as NonNullable<typeof greeting>;
    // A standby trails its primary, so even reads from it would be wrong.
    if (standby) throw unavailable(address, STANDBY);
    if (readOnly === "on" && this.surroundings.target.mustBeWritable)
      throw unavailable(address, "it is read-only");
    if (version < OLDEST_VERSION) {
      const detail = `Postgres at ${address} is version ${version}. Upgrade it to ${OLDEST_VERSION} or later.`;
      throw new FanlineError("incompatible_database", detail);
    }
    if (encoding !== "UTF8") {
      const detail = `The database's encoding is ${encoding}, which cannot hold every post. Use one created with ENCODING 'UTF8'.`;
      throw new FanlineError("incompatible_database", detail);
    }
    // A pooler makes up the process id that it announces.
    if (pid !== (this.client as { processID?: number }).processID) return;
    // Postgres goes on with a statement whose client has hung up, so it has to know the limit too.
    await this.query(`set statement_timeout = ${STATEMENT_TIMEOUT_MS};
      set jit = off; set default_transaction_isolation = 'read committed'`);
    this.#prepared = new Map();
  }

  /** One statement, outside any transaction. */
  read<Result extends Row>(sql: string, parameters: readonly Value[] = []): Promise<Result[]> {
    if (this.#prepared) return this.query(sql, parameters);
    return this.#watch(() => pooledRead(this.client, this.#tag + sql, parameters as Value[])).then(
      lastRows<Result>,
    );
  }

  /** Without parameters there may be several statements, and the rows are those of the last. */
  async query<Result extends Row>(
    sql: string,
    parameters: readonly Value[] = [],
    bulky = isBulky(parameters),
  ): Promise<Result[]> {
    const prepared = bulky || parameters.length === 0 ? undefined : this.#prepare(sql);
    if (prepared && performance.now() > this.#plannedAtMs + PLAN_LIFETIME_MS) {
      this.#plannedAtMs = performance.now();
      await this.query("discard plans");
    }
    const statement = prepared ?? { text: this.#tag + sql };
    const result = await this.#watch(() =>
      this.client.query<Result>({ ...statement, values: parameters as Value[], rowMode: "array" }),
    );
    return lastRows(result);
  }

  /** Runs a `copy ... from stdin`. */
  copy(sql: string, data: string): Promise<void> {
    return this.#watch(async () => {
      try {
        await finished(this.client.query(copyFrom(this.#tag + sql)).end(data));
      } catch (error) {
        // The stream may still be writing, and must not do so into another statement.
        this.destroy(statementError(this.#address, error));
        throw error;
      }
    });
  }

  destroy(failure: FanlineError): void {
    this.failure ??= failure;
    this.#socket.destroy();
  }

  #prepare(sql: string): { name: string; text: string } | undefined {
    const prepared = this.#prepared;
    if (!prepared) return undefined;
    if (!prepared.has(sql) && prepared.size < PREPARED_STATEMENTS) {
      prepared.set(sql, { name: `fanline_${prepared.size}`, text: this.#tag + sql });
    }
    return prepared.get(sql);
  }

  async #watch<Result>(send: () => Promise<Result>): Promise<Result> {
    if (this.failure) throw this.failure;
    this.#running = { startMs: performance.now(), misses: 0 };
    try {
      return await send();
    } catch (cause) {
      const error = this.failure ?? statementError(this.#address, cause);
      // After a failover, only a new connection can find the new primary.
      if (isOutage(error)) this.destroy(error);
      throw error;
    } finally {
      this.#running = undefined;
    }
  }

  async #onSilence(): Promise<void> {
    const running = this.#running;
    if (!running) return;
    const { watchdog, onHang } = this.surroundings;
    const { bytesRead } = this.#socket;
    const verdict = await watchdog.verdictOn(this.#tag);
    if (running !== this.#running || bytesRead !== this.#socket.bytesRead) return;
    running.misses = verdict === "working" ? 0 : running.misses + 1;
    if (verdict === "unreachable" || running.misses > MISSES[this.#prepared ? "direct" : "pooled"]) {
      this.destroy(unavailable(this.#address, "it does not answer"));
      onHang();
    } else if (performance.now() > running.startMs + this.patienceMs) {
      this.destroy(unavailable(this.#address, `a statement took more than ${this.patienceMs / 1000} s`));
    } else {
      this.#socket.setTimeout(SILENCE_MS);
    }
  }
}
