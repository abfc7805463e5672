import type { FastifyInstance } from "fastify";
import type { Credentials } from "../auth/credentials.js";
import type { Engine } from "../engine/engine.js";
import type { Logger } from "../ports/logger.js";
import type { Settings } from "../settings/definitions.js";
import { createApp } from "./app.js";
import { mountDocs } from "./docs.js";
import { mountRoutes } from "./mount.js";
import { mountProbes } from "./probes.js";
import { ROUTES } from "./routes/index.js";
import { WriteLimiter } from "./write-limiter.js";

export interface ServerParts {
  engine: Engine;
  settings: Pick<Settings, "corsOrigins" | "tokenWritesPerMinute">;
  credentials: Credentials;
  logger: Logger;
}

/** Not yet listening. `close()` lets requests in flight finish, and leaves the engine open. */
export async function createServer({
  engine,
  settings,
  credentials,
  logger,
}: ServerParts): Promise<FastifyInstance> {
  const identify = credentials.identifier();
  const limiter = new WriteLimiter(settings.tokenWritesPerMinute, () => Math.floor(performance.now()));
  const app = createApp(logger, settings.corsOrigins);
  mountRoutes(app, ROUTES, { engine, credentials }, { identify, limiter });
  mountProbes(app, engine);
  mountDocs(app);
  return app;
}

/** Only `/healthz` and `/readyz`, for a worker. */
export async function createProbeServer({
  engine,
  logger,
}: Pick<ServerParts, "engine" | "logger">): Promise<FastifyInstance> {
  const app = createApp(logger);
  mountProbes(app, engine);
  return app;
}
