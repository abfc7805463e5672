import pg from "pg";
import { FanlineError } from "../../model/errors.js";
import { Connection, type Surroundings } from "./connection.js";
import { connectionError, unavailable } from "./errors.js";
import type { Target } from "./settings.js";
import { Watchdog } from "./watchdog.js";

/** Kept apart, so that neither writers waiting for a lock nor long exports can leave reads without a connection. */
const POOL_SIZES = { reads: 8, writes: 4, exports: 3 };
const IDLE_TIMEOUT_MS = 60_000;

export type Purpose = keyof typeof POOL_SIZES;

/** The connections of one process. They are made when needed, so recovery from an outage takes no step of its own. */
export class Pools {
  readonly #pools: Record<Purpose, pg.Pool>;
  readonly #connections = new Map<pg.PoolClient, Connection>();
  readonly #taken = new Set<Connection>();
  readonly #surroundings: Surroundings;
  #everConnected = false;

  constructor({ config, address }: Target) {
    const open = (max: number): pg.Pool =>
      new pg.Pool({ ...config, max, idleTimeoutMillis: IDLE_TIMEOUT_MS })
        // The pool drops an idle connection that fails, and nobody is waiting to be told.
        .on("error", () => {})
        .on("remove", (client) => this.#connections.delete(client));
    this.#pools = {
      reads: open(POOL_SIZES.reads),
      writes: open(POOL_SIZES.writes),
      exports: open(POOL_SIZES.exports),
    };
    this.#surroundings = { address, watchdog: new Watchdog(config), onHang: () => this.#dropIdle() };
  }

  async take(purpose: Purpose): Promise<Connection> {
    const { address } = this.#surroundings;
    const client = await this.#pools[purpose].connect().catch((error: unknown) => {
      throw connectionError(address, error, !this.#everConnected);
    });
    const known = this.#connections.get(client);
    const connection = known ?? new Connection(client, this.#surroundings);
    this.#taken.add(connection);
    if (known) return connection;
    this.#connections.set(client, connection);
    try {
      await connection.greet();
    } catch (error) {
      connection.destroy(error as FanlineError);
      this.release(connection);
      throw error;
    }
    this.#everConnected = true;
    return connection;
  }

  release(connection: Connection): void {
    if (this.#taken.delete(connection)) connection.client.release(connection.failure);
  }

  /** Cuts off whatever is still taken, and does not wait for a server that may never answer. */
  async close(): Promise<void> {
    const closed = new FanlineError("closed", "The database connection has been closed.");
    for (const connection of this.#taken) {
      connection.destroy(closed);
      this.release(connection);
    }
    await Promise.all(Object.values(this.#pools).map((pool) => pool.end()));
    for (const connection of this.#connections.values()) connection.destroy(closed);
  }

  #dropIdle(): void {
    const failure = unavailable(this.#surroundings.address, "it does not answer");
    for (const connection of this.#connections.values()) {
      if (!this.#taken.has(connection)) connection.destroy(failure);
    }
  }
}
