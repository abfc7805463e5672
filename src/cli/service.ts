import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import type { Engine } from "../engine/engine.js";
import { openEngine } from "../library/open-engine.js";
import { FanlineError } from "../model/errors.js";
import type { Logger } from "../ports/logger.js";
import type { Settings } from "../settings/definitions.js";
import { localUrl } from "./local-url.js";
import { stopSignal } from "./signals.js";

function listenProblem({ code, message }: NodeJS.ErrnoException, { host, port }: Settings): string {
  const anotherPort = "choose another port with --port or FANLINE_PORT";
  if (code === "EADDRINUSE")
    return `Port ${port} on ${host} is in use. Stop what holds it, or ${anotherPort}.`;
  if (code === "EACCES") return `This user may not listen on port ${port}: ${anotherPort}.`;
  return `Cannot listen on ${host} (${message}). Set --host or FANLINE_HOST to an address of this machine.`;
}

/** Resolves to the URL at which this machine reaches the server. */
async function listen(server: FastifyInstance, settings: Settings): Promise<string> {
  await server.ready();
  await server.listen({ host: settings.host, port: settings.port }).catch((error: NodeJS.ErrnoException) => {
    throw new FanlineError("invalid_setting", listenProblem(error, settings), { cause: error });
  });
  const { address, port } = server.server.address() as AddressInfo;
  return localUrl(address, port);
}

export interface Service {
  createServer(engine: Engine): Promise<FastifyInstance | undefined>;
  /** Is called once it runs. There is a URL if there is a server. */
  started(url: string | undefined): void;
}

/** Runs until a signal, then answers the requests in progress and finishes their writes. */
export async function runService(settings: Settings, logger: Logger, service: Service): Promise<void> {
  const stop = stopSignal();
  const engine = await openEngine(settings, logger);
  let server: FastifyInstance | undefined;
  try {
    server = await service.createServer(engine);
    // A server has announced itself by now, and only the first call counts.
    engine.services.monitor.announce("worker");
    const url = server && (await listen(server, settings));
    service.started(url);
    // Signal handlers alone do not keep a process alive.
    const alive = setInterval(() => {}, 2 ** 30);
    if (!stop.aborted) await once(stop, "abort");
    clearInterval(alive);
    logger.info({ signal: stop.reason }, "Stopping");
  } finally {
    await server?.close();
    await engine.close();
  }
}
