import pg from "pg";
import { FanlineError } from "../../model/errors.js";
import { Connection, type Surroundings } from "./connection.js";
import { connectionError, isRefusal, PoolBusy, unavailable } from "./errors.js";
import { Line } from "./line.js";

const IDLE_TIMEOUT_MS = 60_000;
/** After the server has refused a connection, the pool does not grow for this long. */
const MAKE_DO_MS = 2_000;

export interface PoolSize {
  max: number;
  /** This many stay open while idle, so that other clients cannot take their places at the server. */
  min?: number;
}

/** The connections to one host for one purpose. They are made when needed, so recovery from an outage takes no step. */
export class Pool {
  readonly #pool: pg.Pool;
  readonly #connections = new Map<pg.PoolClient, Connection>();
  readonly #taken = new Set<Connection>();
  readonly #line: Line;
  #regrowth: NodeJS.Timeout | undefined;

  constructor(
    private readonly size: PoolSize,
    private readonly surroundings: Surroundings,
  ) {
    const { address } = surroundings.target;
    this.#line = new Line(size.max, () =>
      this.#open > 0 ? new PoolBusy(address) : unavailable(address, "it does not answer"),
    );
    this.#pool = new pg.Pool({ ...surroundings.target.config, ...size, idleTimeoutMillis: IDLE_TIMEOUT_MS })
      // The pool drops an idle connection that fails, and nobody is waiting to be told.
      .on("error", () => {})
      .on("remove", (client) => this.#connections.delete(client));
  }

  async take(atStart: boolean): Promise<Connection> {
    await this.#line.enter();
    const client = await this.#connect(atStart).catch((error) => {
      // Those in line would each wait out the same failure in turn.
      if (this.#open === 0) this.#line.refuseAll(error);
      this.#line.leave(false);
      throw error;
    });
    const known = this.#connections.get(client);
    const connection = known ?? new Connection(client, this.surroundings);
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
    return connection;
  }

  /** Does nothing for a connection of another pool. */
  release(connection: Connection): void {
    if (!this.#taken.delete(connection)) return;
    connection.client.release(connection.failure);
    this.#line.leave(!connection.failure);
  }

  dropIdle(failure: FanlineError): void {
    for (const connection of this.#connections.values()) {
      if (!this.#taken.has(connection)) connection.destroy(failure);
    }
  }

  /** Cuts off whatever is still taken, and does not wait for a server that may never answer. */
  async close(): Promise<void> {
    const closed = new FanlineError("closed", "The database connection has been closed.");
    this.#line.refuseAll(closed);
    for (const connection of this.#taken) {
      connection.destroy(closed);
      this.release(connection);
    }
    await this.#pool.end();
    this.dropIdle(closed);
  }

  get #open(): number {
    return [...this.#connections.values()].filter(({ failure }) => !failure).length;
  }

  /** If the server has no room for another connection, a call waits for one of those that the pool has. */
  async #connect(atStart: boolean): Promise<pg.PoolClient> {
    const { address } = this.surroundings.target;
    for (let refusals = 0; ; refusals++) {
      try {
        return await this.#pool.connect();
      } catch (error) {
        const open = this.#open;
        if (isRefusal(error) && open > 0 && refusals < this.size.max) this.#makeDoWith(open);
        else if (open > 0 && /^timeout exceeded/.test((error as Error).message)) throw new PoolBusy(address);
        else throw connectionError(address, error, atStart);
      }
    }
  }

  #makeDoWith(connections: number): void {
    const { options } = this.#pool;
    options.max = connections;
    clearTimeout(this.#regrowth);
    this.#regrowth = setTimeout(() => {
      options.max = this.size.max;
    }, MAKE_DO_MS).unref();
  }
}
