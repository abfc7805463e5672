// One token's load, from a process of its own. It is sent each round over IPC, and answers with what became of it.
import { Agent, type ClientRequest, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

export interface Request {
  method: string;
  path: string;
  body?: string;
}

export interface Round {
  /** On loopback. */
  port: number;
  token: string;
  /** Sent in turn, each as soon as a connection is free. `Retry-After` is ignored. */
  requests: Request[];
  connections: number;
  /** What it does with an answer. One that hangs up does so at the first byte, or after a moment. */
  manner: "reads" | "hangs up" | "never reads";
  durationMs: number;
}

/** By status; 0 is no answer. */
export type Tally = Record<number, number>;

const PATIENCE_MS = 50;

async function hammer({ port, token, requests, connections, manner, durationMs }: Round): Promise<Tally> {
  const agent = new Agent({ keepAlive: true, maxFreeSockets: connections });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const bodies = requests.map(({ body }) => (body === undefined ? undefined : Buffer.from(body)));
  const open = new Set<ClientRequest>();
  const tally: Tally = {};
  let sent = 0;
  let over = false;

  function call(): Promise<void> {
    const at = sent++ % requests.length;
    const { method, path } = requests[at] as Request;
    let status = 0;
    const asking = request({ host: "127.0.0.1", port, method, path, headers, agent }, (response) => {
      status = response.statusCode ?? 0;
      response.on("error", () => {});
      if (manner === "reads") response.resume();
      if (manner === "hangs up") asking.destroy();
    });
    const patience = manner === "hangs up" ? setTimeout(() => asking.destroy(), PATIENCE_MS) : undefined;
    open.add(asking.on("error", () => {}).end(bodies[at]));
    return new Promise((resolve) => {
      asking.on("close", () => {
        clearTimeout(patience);
        open.delete(asking);
        tally[status] = (tally[status] ?? 0) + 1;
        resolve();
      });
    });
  }

  const callers = Array.from({ length: connections }, async () => {
    while (!over) await call();
  });
  await sleep(durationMs);
  over = true;
  for (const asking of open) asking.destroy();
  await Promise.all(callers);
  agent.destroy();
  return tally;
}

process.on("message", async (round: Round) => process.send?.(await hammer(round)));
process.on("disconnect", () => process.exit());
