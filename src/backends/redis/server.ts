import { FanlineError, messageOf } from "../../model/errors.js";
import { backoffMs } from "../../model/retry.js";
import type { Logger } from "../../ports/logger.js";
import { type Argument, Connection, isRefusal } from "./connection.js";
import { type Address, type Login, nameOf } from "./url.js";

const FIRST_REDIAL_MS = 50;
const LAST_REDIAL_MS = 1_000;

/**
 * One Redis server. Calls wait for a connection only while nothing is known to be wrong. After a timeout or a
 * failed dial they fail at once, until a dial in the background succeeds.
 */
export class Server {
  readonly name: string;
  private connection: Connection | undefined;
  private opening: Promise<Connection> | undefined;
  private outage: FanlineError | undefined;
  private redial: NodeJS.Timeout | undefined;
  private failedDials = 0;
  private closed = false;

  constructor(
    readonly address: Address,
    private readonly access: Login,
    private readonly logger: Logger,
  ) {
    this.name = nameOf(address);
  }

  /** Rejects with the server's refusal as it came, or with `unavailable`. */
  async send(name: string, args: Argument[]): Promise<unknown> {
    if (this.outage) throw this.outage;
    if (!this.connection) this.dial();
    const connection = this.opening ? await this.opening : (this.connection as Connection);
    try {
      return await connection.send(name, args);
    } catch (error) {
      throw isRefusal(error) ? error : this.unavailable(error);
    }
  }

  /** The next call looks up the host's name and connects anew. */
  reconnect(): void {
    if (this.opening) return;
    this.connection?.retire();
    this.connection = undefined;
  }

  unavailable(error: unknown): FanlineError {
    if (error instanceof FanlineError) return error;
    const reason = messageOf(error);
    const detail = /^(WRONGPASS|NOAUTH)/.test(reason)
      ? "refused the login: check the user and password in the Redis URL"
      : `is unavailable: ${reason}`;
    return new FanlineError("unavailable", `Redis at ${this.name} ${detail}`);
  }

  close(): void {
    this.closed = true;
    this.outage = this.unavailable("the connection was closed");
    clearTimeout(this.redial);
    this.connection?.end(this.outage);
  }

  private dial(): void {
    const connection: Connection = new Connection(this.address, this.access, () => {
      if (this.connection !== connection || this.opening) return;
      this.connection = undefined;
      if (connection.hung) this.fail(connection.failure);
    });
    this.connection = connection;
    this.opening = this.open(connection);
    this.opening.catch(() => {}); // A dial in the background has no caller.
  }

  private async open(connection: Connection): Promise<Connection> {
    try {
      await connection.open();
      if (this.outage) await connection.probeWrites();
      if (connection.failure) throw connection.failure;
    } catch (error) {
      this.connection = undefined;
      connection.end(error as Error);
      throw this.fail(error);
    } finally {
      this.opening = undefined;
    }
    if (this.outage) this.logger.info({ server: this.name }, "Redis is back");
    this.outage = undefined;
    this.failedDials = 0;
    return connection;
  }

  private fail(error: unknown): FanlineError {
    const outage = this.unavailable(error);
    if (this.closed) return outage;
    if (!this.outage) this.logger.warn({ server: this.name }, outage.message);
    this.outage = outage;
    const waitMs = backoffMs(this.failedDials++, FIRST_REDIAL_MS, LAST_REDIAL_MS);
    this.redial = setTimeout(() => this.dial(), waitMs).unref();
    return outage;
  }
}
