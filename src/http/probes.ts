import type { FastifyInstance } from "fastify";
import type { Identify } from "../auth/credentials.js";
import { requireAccess } from "../engine/core/access.js";
import type { Engine } from "../engine/engine.js";
import type { Readiness } from "../model/status.js";
import { principalOf } from "./bearer.js";
import type { Group } from "./group.js";
import { type Problem, sendProblem } from "./problem.js";

const NOT_READY: Problem = { status: 503, code: "unavailable", detail: "The database cannot be reached" };

export function mountProbes(app: FastifyInstance, engine: Engine): void {
  // Probes are open to anyone, so those that arrive together share one round of questions to the backends.
  let asking: Promise<Readiness> | undefined;

  app.get("/healthz", async () => ({ status: "ok" }));
  app.get("/readyz", async (_request, reply) => {
    asking ??= engine.readiness().finally(() => {
      asking = undefined;
    });
    const readiness = await asking;
    if (readiness.status !== "down") return readiness;
    sendProblem(reply, { ...readiness, ...NOT_READY });
    return reply;
  });
}

export function mountMetrics(app: FastifyInstance, engine: Engine, identify: Identify, group?: Group): void {
  app.get("/metrics", async ({ headers }, reply) => {
    requireAccess("admin", principalOf(identify, headers.authorization));
    // Loaded at the first scrape, so that a process which has none starts no slower.
    const { collect, render } = await import("../metrics/scrape.js");
    const { type, text } = await (group ? group.scrape() : render(await collect(engine)));
    return reply.type(type).send(text);
  });
}
