import type { FastifyInstance } from "fastify";
import type { Engine } from "../engine/engine.js";
import type { Readiness } from "../engine/readiness.js";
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
