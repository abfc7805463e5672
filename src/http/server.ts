import type { FastifyInstance } from "fastify";
import { type Credentials, loadCredentials } from "../auth/credentials.js";
import type { Engine } from "../engine/engine.js";
import { FanlineError } from "../model/errors.js";
import type { Logger } from "../ports/logger.js";
import type { Settings } from "../settings/definitions.js";
import { createApp } from "./app.js";
import { mountConsole } from "./console.js";
import { mountDocs } from "./docs.js";
import type { Group } from "./group.js";
import { Meter, type MeterSettings } from "./meter/meter.js";
import { mountEndpoints } from "./mount.js";
import { mountMetrics, mountProbes } from "./probes.js";
import { Shedder } from "./shedder.js";

export interface ServerParts {
  engine: Engine;
  settings: Pick<Settings, "corsOrigins" | "dividedBy"> & MeterSettings;
  credentials: Credentials;
  logger: Logger;
  /** Only if it is one of several processes behind a port. */
  group?: Group;
}

/** Not yet listening. `close()` lets requests in flight finish, and leaves the engine open. */
export async function createServer({
  engine,
  settings,
  credentials,
  logger,
  group,
}: ServerParts): Promise<FastifyInstance> {
  const identify = credentials.identifier();
  const { monitor } = engine.services;
  // Tokens are signed with the very secret that this server checks them by.
  engine.services.signToken = credentials.signToken;
  const meter = new Meter(settings, monitor.requests.limited, group);
  const app = createApp(logger, settings.corsOrigins);
  const shedder = new Shedder(logger, monitor.requests.shed, settings.dividedBy);
  mountEndpoints(app, engine, { identify, meter, shedder });
  mountProbes(app, engine);
  mountMetrics(app, engine, identify, group);
  monitor.announce("server");
  mountDocs(app);
  mountConsole(app);
  return app;
}

function refuseAll(): never {
  throw new FanlineError("unauthorized", "This worker has no admin key; give it FANLINE_ADMIN_KEY");
}

/** Only `/healthz`, `/readyz` and `/metrics`, for a worker. */
export async function createProbeServer({
  engine,
  logger,
}: Pick<ServerParts, "engine" | "logger">): Promise<FastifyInstance> {
  const app = createApp(logger);
  const { settings } = engine.services;
  mountProbes(app, engine);
  mountMetrics(app, engine, settings.adminKey ? (await loadCredentials(settings)).identifier() : refuseAll);
  return app;
}
