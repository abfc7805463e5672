import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { LIMITS } from "../model/limits.js";
import type { Logger } from "../ports/logger.js";
import { parseBody } from "./body.js";
import { corsFor } from "./cors.js";
import { drainOnClose } from "./drain.js";
import { PRICES, priceOfBody } from "./meter/prices.js";
import {
  answerClientError,
  HEADER_BYTES,
  PROBLEM_TYPE,
  type Problem,
  problemJson,
  sendError,
  sendProblem,
} from "./problem.js";

const REQUEST_TIMEOUT_MS = 60_000;
const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] as const;
const NO_QUERY = { search: "" };

function answerUnrouted(
  app: FastifyInstance,
  { method, url, headers }: FastifyRequest,
  reply: FastifyReply,
): void {
  const allowed = METHODS.filter((other) => app.findRoute({ method: other, url })).join(", ");
  if (method === "OPTIONS" && headers.origin && headers["access-control-request-method"]) {
    const detail = "Pages of this origin may not call the server; add it to FANLINE_CORS_ORIGINS";
    sendProblem(reply, { status: 403, code: "forbidden", detail });
  } else if (allowed) {
    const detail = `This route takes ${allowed}, not ${method}`;
    sendProblem(reply.header("allow", allowed), { status: 405, code: "method_not_allowed", detail });
  } else {
    const detail = `There is no route ${url.replace(/\?.*/s, "").slice(0, 200)}`;
    sendProblem(reply, { status: 404, code: "not_found", detail });
  }
}

/** A Fastify with no routes yet, whose every error is a problem document. */
export function createApp(logger: Logger, corsOrigins: readonly string[] = []): FastifyInstance {
  const cors = corsFor(corsOrigins);
  // Fastify is given no logger, as it would make a child of it for each request.
  const app = Fastify({
    bodyLimit: LIMITS.requestBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    // Node's own answer to a missing Host has no body, and nothing here reads that header.
    http: { maxHeaderSize: HEADER_BYTES, requireHostHeader: false },
    // A request that is already on its way is served, and its connection then closed.
    return503OnClosing: false,
    routerOptions: {
      // The engine refuses a long name, and says which.
      maxParamLength: HEADER_BYTES,
      // Each route reads its own query, once the caller is known.
      querystringParser: (search) => (search ? { search } : NO_QUERY),
    },
    clientErrorHandler: answerClientError,
    frameworkErrors(error, request: FastifyRequest, reply: FastifyReply): void {
      cors(request.raw, reply.raw, () => sendError(reply, error, logger));
    },
  });

  app.server.on("checkExpectation", (_request, response) => {
    const problem: Problem = {
      status: 417,
      code: "invalid_input",
      detail: "Expect can only be 100-continue",
    };
    response.writeHead(problem.status, { "content-type": PROBLEM_TYPE }).end(problemJson(problem));
  });
  if (corsOrigins.length > 0)
    app.addHook("onRequest", (request, reply, done) => cors(request.raw, reply.raw, done));
  // Before the body is read, as no key is asked for on the way here.
  app.addHook("preParsing", (request, reply, _payload, done) => {
    if (request.is404) answerUnrouted(app, request, reply);
    else done();
  });
  app.setErrorHandler((error, request, reply) => {
    request.call?.charge(PRICES.failure);
    sendError(reply, error, logger);
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, async (request: FastifyRequest, bytes: Buffer) => {
    const startMs = performance.now();
    try {
      return parseBody(bytes, request.headers);
    } finally {
      request.call?.charge(priceOfBody(bytes.length, performance.now() - startMs));
    }
  });
  drainOnClose(app);
  return app;
}
