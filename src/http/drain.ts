import type { Socket } from "node:net";
import type { FastifyInstance } from "fastify";

const SWEEP_MS = 25;
/** Within the 10 seconds that Docker waits before it kills, with time left to close the engine. */
const DEADLINE_MS = 8_000;

/**
 * Node closes only the connections that are idle at the moment of `close()`. This goes on to close the others as
 * their requests finish, and those that never sent one, and at the deadline cuts off what is left.
 */
export function drainOnClose(app: FastifyInstance): void {
  const { server } = app;
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });

  app.addHook("preClose", (done) => {
    const deadlineMs = performance.now() + DEADLINE_MS;
    const sweep = setInterval(() => {
      server.closeIdleConnections();
      const late = performance.now() > deadlineMs;
      for (const socket of sockets) if (late || socket.bytesRead === 0) socket.destroy();
      if (sockets.size === 0) clearInterval(sweep);
    }, SWEEP_MS).unref();
    done();
  });
}
