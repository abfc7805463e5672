import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Need } from "./available.js";
import type { Postgres } from "./postgres.js";
import {
  acceptsConnections,
  freePort,
  type ManagedProcess,
  startProcess,
  tempFolder,
  unprivileged,
} from "./process.js";
import { findProgram } from "./programs.js";

export const pgBouncerServer = {
  name: "PgBouncer",
  howToGet: "Install it with `apt-get install pgbouncer`.",
  async obtain(): Promise<string> {
    const program = findProgram("pgbouncer");
    if (!program) throw new Error("it is not installed");
    return program;
  },
} satisfies Need;

export type PgBouncer = ManagedProcess & { url: string; port: number };

/** In transaction mode. Its few connections take turns, so that any reliance on session state shows. */
export async function startPgBouncer(
  postgres: Postgres,
  more: Record<string, string | number> = {},
  serverPort = postgres.port,
): Promise<PgBouncer> {
  const cwd = tempFolder("pgbouncer", unprivileged);
  const port = await freePort();
  writeFileSync(join(cwd, "users.txt"), `"fanline" "${postgres.password}"\n`);
  const settings = [
    "[databases]",
    `postgres = host=127.0.0.1 port=${serverPort}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    "auth_file = users.txt",
    "pool_mode = transaction",
    "default_pool_size = 8",
    "server_round_robin = 1",
    "server_login_retry = 1",
    ...Object.entries(more).map(([name, value]) => `${name} = ${value}`),
  ];
  writeFileSync(join(cwd, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  const server = await startProcess({
    ...unprivileged,
    command: await pgBouncerServer.obtain(),
    args: ["pgbouncer.ini"],
    cwd,
    stopSignal: "SIGQUIT",
    ready: () => acceptsConnections(port),
  });
  return Object.assign(server, { url: postgres.urlWith({ port }), port });
}
