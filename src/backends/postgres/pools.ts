import { FanlineError } from "../../model/errors.js";
import type { Connection } from "./connection.js";
import { PoolBusy, unavailable } from "./errors.js";
import { Pool, type PoolSize } from "./pool.js";
import type { Target } from "./targets.js";
import { Watchdog } from "./watchdog.js";

/**
 * Kept apart, so that no kind of work can leave another without a connection. Every read waits for the catch-up
 * and every write for the committer, so those two share theirs with nothing that a caller can ask for.
 */
const POOL_SIZES = {
  catchUp: { min: 1, max: 1 },
  commits: { min: 1, max: 2 },
  reads: { max: 8 },
  writes: { max: 3 },
  exports: { max: 3 },
};

export type Purpose = keyof typeof POOL_SIZES;

type Host = Record<Purpose, Pool>;

function hostAt(target: Target): Host {
  const onHang = (): void => {
    const failure = unavailable(target.address, "it does not answer");
    for (const pool of Object.values(host)) pool.dropIdle(failure);
  };
  const surroundings = { target, watchdog: new Watchdog(target.config), onHang };
  const pools = Object.entries<PoolSize>(POOL_SIZES).map(([name, size]) => [
    name,
    new Pool(size, surroundings),
  ]);
  const host: Host = Object.fromEntries(pools);
  return host;
}

/** The connections of one process. All work goes to one host, until that gives no connection and another does. */
export class Pools {
  /** The one in use comes first. */
  #hosts: Host[];
  readonly #all: Pool[];

  constructor(targets: readonly Target[]) {
    this.#hosts = targets.map(hostAt);
    this.#all = this.#hosts.flatMap((host) => Object.values(host));
  }

  /** Makes the connections that are kept, which also shows a mistake in the URL at once. */
  async open(): Promise<void> {
    for (const purpose of ["catchUp", "commits"] as const) this.release(await this.take(purpose, true));
  }

  async take(purpose: Purpose, atStart = false): Promise<Connection> {
    const failures: string[] = [];
    for (const host of this.#hosts) {
      try {
        const connection = await host[purpose].take(atStart);
        if (failures.length > 0) this.#hosts = [host, ...this.#hosts.filter((other) => other !== host)];
        return connection;
      } catch (error) {
        // As in libpq, a wrong password ends the search. So does a host that is only busy.
        if ((error as FanlineError).code !== "unavailable" || error instanceof PoolBusy) throw error;
        failures.push((error as FanlineError).message);
      }
    }
    throw new FanlineError("unavailable", failures.join(" "));
  }

  release(connection: Connection): void {
    for (const pool of this.#all) pool.release(connection);
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((pool) => pool.close()));
  }
}
