import type { OutgoingHttpHeaders } from "node:http";
import type { FastifyInstance, FastifyReply } from "fastify";
import type { Identify } from "../auth/credentials.js";
import { expiryOf } from "../auth/tokens.js";
import type { Actor } from "../model/types.js";
import { EncodedJson } from "../model/utf8.js";
import { admit } from "./access.js";
import { requireNoBody } from "./body.js";
import { EventStreams } from "./event-stream.js";
import { type Answer, PATH_PARAM, type Route, type Services } from "./route.js";
import type { Shedder } from "./shedder.js";
import { queryReader, unescapeParams } from "./url.js";
import type { WriteLimiter } from "./write-limiter.js";

const JSON_TYPE = "application/json; charset=utf-8";

declare module "fastify" {
  interface FastifyRequest {
    actor: Actor | undefined;
  }
}

export interface Gate {
  identify: Identify;
  limiter: WriteLimiter;
  shedder: Shedder;
}

function fail(reply: FastifyReply, error: unknown): void {
  reply.send(error instanceof Error ? error : new Error(String(error)));
}

/** Past Fastify, which would encode the bytes as if they were text. Head and body go out in one write. */
function sendEncoded(reply: FastifyReply, { bytes }: EncodedJson): void {
  const headers = reply.getHeaders() as OutgoingHttpHeaders;
  headers["content-type"] = JSON_TYPE;
  headers["content-length"] = bytes.length;
  const response = reply.hijack().raw.writeHead(200, headers);
  // Given the body, `end` would add an empty chunk, and so take Node's slower way to write several.
  response.cork();
  response.write(bytes, "latin1");
  response.uncork();
  response.end();
}

function sizeOf(answer: Answer): number {
  if (answer instanceof EncodedJson) return answer.bytes.length;
  if (typeof answer !== "object") return answer?.length ?? 0;
  return "stream" in answer ? 0 : (answer.json?.length ?? 0);
}

function send(reply: FastifyReply, answer: Answer, streams: EventStreams): void {
  // While the server drains, or the caller would send its next request into a connection that is about to close.
  if (!reply.server.server.listening) reply.header("connection", "close");
  if (answer instanceof EncodedJson) {
    sendEncoded(reply, answer);
    return;
  }
  if (typeof answer === "object" && "stream" in answer) {
    const { headers, actor } = reply.request;
    streams
      .serve(reply, (sink) => answer.stream(sink, headers["last-event-id"]), actor && expiryOf(actor))
      .catch((error: unknown) => fail(reply, error));
    return;
  }
  const json = typeof answer === "object" ? answer.json : answer;
  if (typeof answer !== "string") reply.code(answer?.status ?? 204);
  if (json !== undefined) reply.header("content-type", JSON_TYPE);
  reply.send(json);
}

function mount(
  app: FastifyInstance,
  route: Route,
  services: Services,
  { identify, limiter, shedder }: Gate,
  streams: EventStreams,
): void {
  const readQuery = queryReader(route.query);
  const { method, access } = route;
  app.route<{ Params: Record<string, string>; Querystring: { search: string } }>({
    method,
    url: route.path.replace(PATH_PARAM, ":$1"),
    // Before the body is read, so that a stranger cannot have one parsed.
    onRequest(request, _reply, done): void {
      if (request.url.includes("%")) unescapeParams(request.params);
      request.actor = admit(identify, request.raw.headers.authorization, access, request.params.id);
      done();
    },
    handler(request, reply): void {
      const { params, body, actor } = request;
      const { search } = request.query;
      shedder.requireRoom();
      if (actor && access === "writer") limiter.take(actor.account, route.writes?.(body) ?? 1);
      if (body !== undefined && !route.body) requireNoBody(body);
      const query = search === "" ? undefined : readQuery(search);
      request.work = route.handle({ params, query, body, actor }, services).then(
        (answer) => {
          shedder.running--;
          const refusal = shedder.holdAnswer(reply.raw, sizeOf(answer));
          if (refusal) fail(reply, refusal);
          else send(reply, answer, streams);
        },
        (error: unknown) => {
          shedder.running--;
          fail(reply, error);
        },
      );
      shedder.running++;
    },
  });
}

export function mountRoutes(
  app: FastifyInstance,
  routes: readonly Route[],
  services: Services,
  gate: Gate,
): void {
  app.decorateRequest("actor", undefined);
  gate.shedder.guard(app);
  const streams = new EventStreams();
  app.addHook("preClose", async () => streams.closeAll());
  for (const route of routes) mount(app, route, services, gate, streams);
}
