/**
 * Clients are disposable. The library's own recovery keeps a dead coordinator, stops heartbeats after one
 * error and cannot close during an outage, so its retries are off and a client that fails is replaced.
 */
import {
  apiVersionsV3,
  type Base,
  type BaseOptions,
  type Broker,
  type Connection,
  clientSoftwareName,
  clientSoftwareVersion,
  kGetBootstrapConnection,
  kGetConnection,
  MultipleErrors,
  NetworkError,
} from "@platformatic/kafka";

const REQUEST_TIMEOUT_MS = 10_000;

export interface OpenClient<Client> {
  client: Client;
  /** Drops its connections at once, failing whatever is in flight. */
  dispose(): void;
}

export function openClient<Client extends Base>(
  options: BaseOptions,
  create: (options: BaseOptions) => Client,
): OpenClient<Client> {
  const client = create({ requestTimeout: REQUEST_TIMEOUT_MS, ...options, retries: 0 });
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

  // It also tries brokers strictly in turn, so a first one that hangs would hold up every client.
  let bootstrap: Connection | undefined;
  client[kGetBootstrapConnection] = (callback) => {
    if (bootstrap?.isConnected()) return callback(null, bootstrap);
    firstToAnswer(client, options.bootstrapBrokers as Broker[]).then(
      (connection) => {
        bootstrap = connection;
        callback(null, connection);
      },
      (error: AggregateError) => callback(new MultipleErrors("No broker answers.", error.errors)),
    );
  };

  return {
    client,
    dispose(): void {
      client.connections.close(() => {});
      connections.forEach(drop);
    },
  };
}

function firstToAnswer(client: Base, brokers: Broker[]): Promise<Connection> {
  return Promise.any(
    brokers.map(async (broker) => {
      const connection = await client.connections.get(broker);
      await apiVersionsV3.api.async(connection, clientSoftwareName, clientSoftwareVersion);
      return connection;
    }),
  );
}

/** A client that is opened on first use, and again after a failure. */
export class RenewedClient<Client extends Base> {
  #current: OpenClient<Client> | undefined;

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
