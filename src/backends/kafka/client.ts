/**
 * Clients are disposable. The library's own recovery keeps a dead coordinator, stops heartbeats after one
 * error and cannot close during an outage, so its retries are off and a client that fails is replaced.
 */
import { randomInt } from "node:crypto";
import {
  type Base,
  type BaseOptions,
  type Broker,
  type Connection,
  kGetBootstrapConnection,
  kGetConnection,
  NetworkError,
} from "@platformatic/kafka";

const CONNECT_TIMEOUT_MS = 4_000;

export interface Disposable<Client> {
  client: Client;
  /** Drops its connections at once, failing whatever is in flight. */
  dispose(): void;
}

export function openClient<Client extends Base>(
  options: BaseOptions,
  create: (options: BaseOptions) => Client,
): Disposable<Client> {
  const brokers = options.bootstrapBrokers as Broker[];
  const client = create({
    ...options,
    // A broker that accepts connections and never answers must not always be the first tried.
    bootstrapBrokers: rotated(brokers, randomInt(brokers.length)),
    connectTimeout: CONNECT_TIMEOUT_MS,
    retries: 0,
  });
  const connections = new Set<Connection>();
  const drop = (connection: Connection): void => {
    if (!connections.delete(connection)) return;
    // Closing clears the library's timers, but would wait for a silent peer.
    connection.close(() => {});
    connection.socket?.destroy();
  };
  client.connections.on("connecting", ({ connection }) => {
    connections.add(connection);
    // A connection can fail twice, and the library listens only once.
    connection.on("error", () => drop(connection)).on("close", () => drop(connection));
  });

  // The library throws from a socket's callback when a leader or coordinator has left the cluster.
  const getConnection = client[kGetConnection].bind(client);
  client[kGetConnection] = (broker, callback) =>
    broker ? getConnection(broker, callback) : callback(new NetworkError("A broker has left the cluster."));

  // It would also wait for an unreachable first broker before every look at the metadata.
  const getAnyConnection = client[kGetBootstrapConnection].bind(client);
  client[kGetBootstrapConnection] = (callback) => {
    const open = [...connections].find((connection) => connection.isConnected());
    return open ? callback(null, open) : getAnyConnection(callback);
  };

  return {
    client,
    dispose(): void {
      client.connections.close(() => {});
      connections.forEach(drop);
    },
  };
}

/** A client that is opened on first use, and again after a failure. */
export class RenewedClient<Client extends Base> {
  #current: Disposable<Client> | undefined;

  constructor(
    private readonly options: BaseOptions,
    private readonly create: (options: BaseOptions) => Client,
  ) {}

  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    this.#current ??= openClient(this.options, this.create);
    const used = this.#current;
    try {
      return await work(used.client);
    } catch (error) {
      if (this.#current === used) this.dispose();
      throw error;
    }
  }

  dispose(): void {
    this.#current?.dispose();
    this.#current = undefined;
  }
}

export function rotated<Item>(items: readonly Item[], steps: number): Item[] {
  const start = steps % items.length;
  return [...items.slice(start), ...items.slice(0, start)];
}
