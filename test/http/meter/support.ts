import { onTestFinished, vi } from "vitest";
import { ENDPOINTS } from "../../../src/http/endpoints.js";
import { Allowance } from "../../../src/http/meter/allowance.js";
import { APPLICATION } from "../../../src/model/principal.js";
import { openSocket, startServer } from "../support.js";

export const PAGE = "/v1/accounts/ann/timeline";
export const TOKEN_ROUTES = ENDPOINTS.filter(({ access }) => access !== "admin");

/** Takes this much CPU time, however busy the machine is. */
export function burn(ms: number) {
  const [start, startMs] = [process.cpuUsage(), performance.now()];
  const usedMs = ({ user, system } = process.cpuUsage(start)) => (user + system) / 1_000;
  while (usedMs() < ms || performance.now() < startMs + ms);
}

export async function start(options = {}) {
  const server = await startServer({ adminKey: "k".repeat(32), ...options });
  onTestFinished(server.stop);
  const as = server.sign({ account: "ann", scope: "write" });
  const charge = vi.spyOn(Allowance.prototype, "charge");
  onTestFinished(() => charge.mockRestore());
  const { store } = server.engine.services;
  return {
    ...server,
    as,
    store,
    limited: server.engine.services.monitor.requests.limited,

    /** What these calls are charged, in milliseconds. */
    async priceOf(calls: () => Promise<unknown>) {
      charge.mockClear();
      await calls();
      return charge.mock.calls.reduce((sum, [ms]) => sum + ms, 0);
    },

    /** Holds up every read, as a slow database would. Gives the way to let go. */
    stall() {
      let release: () => void;
      const released = new Promise<void>((resolve) => {
        release = resolve;
      });
      const { log } = server.engine.services;
      const look = log.advance.bind(log);
      const stalled = vi.spyOn(log, "advance").mockImplementation((view) => released.then(() => look(view)));
      const letGo = () => {
        stalled.mockRestore();
        release();
      };
      onTestFinished(letGo);
      return letGo;
    },

    /** Sends requests on a connection of their own, and does not wait for their answers. */
    begin(path: string, times = 1) {
      const connection = openSocket(server.url);
      connection.socket.write(`GET ${path} HTTP/1.1\r\nauthorization: Bearer ${as}\r\n\r\n`.repeat(times));
      onTestFinished(() => void connection.socket.destroy());
      return connection;
    },

    /** Resolves when the server has taken this many more requests. */
    arrivalOf: (count: number) =>
      new Promise<void>((resolve) => server.app.server.on("request", () => --count === 0 && resolve())),

    post: (count: number, fields = {}) =>
      server.engine.importRecords(
        APPLICATION,
        Array.from({ length: count }, (_, at) => ({
          kind: "post",
          author: "bob",
          externalId: `${at}`,
          ...fields,
        })),
      ),
  };
}
