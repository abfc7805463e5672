import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A network between a client and a loopback server, which a test can break. */
export interface TcpProxy {
  port: number;
  /** How many chunks clients have sent. */
  readonly chunksSent: number;
  /** Resets every open connection. New ones work. */
  cut(): void;
  /** Silently drops all traffic, and even the news that a side has closed, on open and new connections. */
  blackHole(): void;
  /** Passes on the next chunk from a client that holds this text, then resets that client before the reply. */
  cutAfter(text: string): void;
  /** Passes on the next chunk from a client that holds this text, then black-holes everything. */
  blackHoleAfter(text: string): void;
  /** New connections work again, and go to `port` if given. Those that were black-holed stay so. */
  restore(port?: number): void;
  close(): Promise<void>;
}

/** `delayMs` is added each way. */
export async function startProxy(targetPort: number, delayMs = 0): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  const silenced = new WeakSet<Socket>();
  let target = targetPort;
  let dropping = false;
  let chunksSent = 0;
  let trap: { text: string; spring(client: Socket): void } | undefined;

  const travel = (arrive: () => unknown): unknown => (delayMs > 0 ? setTimeout(arrive, delayMs) : arrive());
  const forward = (from: Socket, to: Socket): void => {
    sockets.add(from);
    if (dropping) silenced.add(from);
    from.on("data", (chunk) => silenced.has(from) || travel(() => to.write(chunk)));
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      if (!silenced.has(from)) travel(() => to.end());
    });
  };
  const blackHole = (): void => {
    dropping = true;
    for (const socket of sockets) silenced.add(socket);
  };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: target, host: "127.0.0.1", noDelay: true });
    forward(client, upstream);
    forward(upstream, client);
    client.on("data", (chunk) => {
      chunksSent++;
      if (!trap || !chunk.includes(trap.text)) return;
      trap.spring(client);
      trap = undefined;
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    port: (server.address() as AddressInfo).port,
    get chunksSent() {
      return chunksSent;
    },
    cut() {
      for (const socket of sockets) socket.resetAndDestroy();
    },
    blackHole,
    cutAfter(text) {
      trap = { text, spring: (client) => client.resetAndDestroy() };
    },
    blackHoleAfter(text) {
      trap = { text, spring: blackHole };
    },
    restore(port = target) {
      dropping = false;
      target = port;
    },
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
