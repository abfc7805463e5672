import type { OutgoingHttpHeaders } from "node:http";
import type { FastifyInstance, FastifyReply } from "fastify";
import type { Identify } from "../auth/credentials.js";
import { expiryOf } from "../auth/tokens.js";
import type { Sink } from "../engine/features/live/stream.js";
import type { Actor } from "../model/types.js";
import { EncodedJson } from "../model/utf8.js";
import { callerOf, requireAccess } from "./access.js";
import { requireNoBody } from "./body.js";
import { EventStreams } from "./event-stream.js";
import { Call } from "./meter/call.js";
import type { Meter } from "./meter/meter.js";
import { PRICES } from "./meter/prices.js";
import { type Answer, type OpenStream, PATH_PARAM, type Route, type Services } from "./route.js";
import type { Shedder } from "./shedder.js";
import { queryReader, unescapeParams } from "./url.js";

const JSON_TYPE = "application/json; charset=utf-8";

declare module "fastify" {
  interface FastifyRequest {
    actor: Actor | undefined;
    /** Every request to a `/v1` route has one, once its caller is known. */
    call: Call;
  }
}

export interface Gate {
  identify: Identify;
  meter: Meter;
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

type PlainAnswer = Exclude<Answer, { stream: OpenStream }>;

function sizeOf(answer: PlainAnswer): number {
  if (answer instanceof EncodedJson) return answer.bytes.length;
  return (typeof answer === "object" ? answer.json : answer)?.length ?? 0;
}

function send(reply: FastifyReply, answer: PlainAnswer): void {
  if (answer instanceof EncodedJson) {
    sendEncoded(reply, answer);
    return;
  }
  const json = typeof answer === "object" ? answer.json : answer;
  if (typeof answer !== "string") reply.code(answer?.status ?? 204);
  if (json !== undefined) reply.header("content-type", JSON_TYPE);
  reply.send(json);
}

/** Opening the stream is part of its call. What it costs to catch up is charged as that goes on. */
function sendStream(reply: FastifyReply, open: OpenStream, streams: EventStreams, meter: Meter): void {
  const { headers, actor, call } = reply.request;
  const start = (sink: Sink): Promise<() => void> => {
    if (actor) sink.spent = (ms) => meter.spend(actor.account, ms);
    return open(sink, headers["last-event-id"]);
  };
  call.charge(PRICES.stream);
  call
    .run(() => streams.serve(reply, start, actor && expiryOf(actor)))
    .catch((error: unknown) => fail(reply, error))
    .finally(() => call.finish(0));
}

function mount(
  app: FastifyInstance,
  route: Route,
  services: Services,
  { identify, meter, shedder }: Gate,
  streams: EventStreams,
): void {
  const readQuery = queryReader(route.query);
  const { method, access } = route;

  function respond(reply: FastifyReply, answer: Answer): void {
    // While the server drains, or the caller would send its next request into a connection that is about to close.
    if (!app.server.listening) reply.header("connection", "close");
    if (typeof answer === "object" && "stream" in answer) {
      sendStream(reply, answer.stream, streams, meter);
      return;
    }
    const bytes = sizeOf(answer);
    const refusal = shedder.holdAnswer(reply.raw, bytes);
    if (refusal) fail(reply, refusal);
    else send(reply, answer);
    reply.request.call.finish(refusal ? 0 : bytes);
  }

  app.route<{ Params: Record<string, string>; Querystring: { search: string } }>({
    method,
    url: route.path.replace(PATH_PARAM, ":$1"),
    // Before the body is read, so that neither a stranger nor a call that has to wait can have one held.
    onRequest(request, reply, done): void {
      if (request.url.includes("%")) unescapeParams(request.params);
      const actor = callerOf(identify, request.raw.headers.authorization);
      request.actor = actor;
      if (!actor) {
        request.call = new Call(request.raw);
        done();
        return;
      }
      // The meter comes first, so that a call which is forbidden is charged too.
      meter.admit(actor.account, reply, () => {
        try {
          requireAccess(actor, access, request.params.id);
        } catch (error) {
          return done(error as Error);
        }
        done();
      });
    },
    handler(request, reply): void {
      const { params, body, actor, call } = request;
      const { search } = request.query;
      shedder.requireRoom();
      if (actor && access === "writer") meter.takeWrites(actor.account, route.writes?.(body) ?? 1);
      else if (method !== "GET") call.charge(PRICES.commit);
      if (body !== undefined && !route.body) requireNoBody(body);
      const query = search === "" ? undefined : readQuery(search);
      request.work = call
        .run(() => route.handle({ params, query, body, actor }, services))
        .then(
          (answer) => {
            shedder.running--;
            respond(reply, answer);
          },
          (error: unknown) => {
            shedder.running--;
            fail(reply, error);
            call.finish(0);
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
  app.decorateRequest("call");
  gate.shedder.guard(app);
  const streams = new EventStreams();
  app.addHook("preClose", async () => streams.closeAll());
  for (const route of routes) mount(app, route, services, gate, streams);
}
