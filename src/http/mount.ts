import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Identify } from "../auth/credentials.js";
import { requireAccess } from "../engine/core/access.js";
import type { Engine } from "../engine/engine.js";
import type { OpenStream } from "../engine/features/live/operation.js";
import type { Sink } from "../engine/features/live/stream.js";
import type { RequestKind } from "../engine/features/operators/requests.js";
import { FanlineError } from "../model/errors.js";
import type { Principal } from "../model/principal.js";
import { type Fields, PATH_PARAM, withFields } from "../model/signature.js";
import { principalOf } from "./bearer.js";
import { requireNoBody } from "./body.js";
import { ENDPOINTS, type Endpoint, withPostIn } from "./endpoints.js";
import { EventStreams } from "./event-stream.js";
import { Call, CallerGone } from "./meter/call.js";
import type { Meter } from "./meter/meter.js";
import { PRICES } from "./meter/prices.js";
import { answerBytes, sendJson } from "./send.js";
import type { Shedder } from "./shedder.js";
import { queryReader, unescapeParams } from "./url.js";

declare module "fastify" {
  interface FastifyRequest {
    /** Every request to a `/v1` route has these, once its caller is known. */
    principal: Principal;
    call: Call;
  }
}

type Request = FastifyRequest<{ Params: Record<string, string>; Querystring: { search: string } }>;

export interface Gate {
  identify: Identify;
  meter: Meter;
  shedder: Shedder;
}

function fail(reply: FastifyReply, error: unknown): void {
  reply.send(error instanceof Error ? error : new Error(String(error)));
}

/** A caller that hangs up is no fault of the server's. 499 is what proxies call that. */
function statusOf(error: unknown): number {
  if (error instanceof CallerGone) return 499;
  return error instanceof FanlineError ? error.status : 500;
}

function requestKindOf({ name, operation: { kind, tag } }: Endpoint): RequestKind | undefined {
  if (kind === "stream" || tag === "Operations") return undefined;
  return name === "timeline" ? "timeline" : kind === "read" ? "read" : "write";
}

/** Makes an operation's input from a request. The engine validates it. */
function inputReader({ operation, query, body: schema, fieldsIn }: Endpoint): (request: Request) => Fields {
  const readQuery = queryReader(query);
  const { adapt = (body) => body } = operation;
  const absent = schema?.safeParse({}).success ? {} : undefined;
  return ({ params, query: { search }, body = absent, principal, raw }) => {
    if (!schema && body !== undefined) requireNoBody(body);
    let given = search === "" ? undefined : readQuery(search);
    if (schema) return withFields(adapt(body, principal), fieldsIn(params), "The body");
    if (query?.shape.post) given = withPostIn(given);
    if (operation.kind === "stream" && raw.headers["last-event-id"])
      given = { ...given, cursor: raw.headers["last-event-id"] };
    return given ? Object.assign(given, fieldsIn(params)) : fieldsIn(params);
  };
}

/** Opening the stream is part of its call. What it costs to catch up is charged as that goes on. */
function sendStream(reply: FastifyReply, open: OpenStream, streams: EventStreams, meter: Meter): void {
  const { principal, call } = reply.request;
  const token = principal.kind === "account" ? principal : undefined;
  const start = (sink: Sink): Promise<() => void> => {
    if (!token) return open(sink);
    sink.spent = (ms) => meter.spend(token.account, ms);
    return meter.holdStream(token.account, () => open(sink));
  };
  call.charge(PRICES.stream);
  call
    .run(() => streams.serve(reply, start, token?.expiresAtMs))
    .catch((error: unknown) => fail(reply, error))
    .finally(() => call.finish(0));
}

function mount(
  app: FastifyInstance,
  endpoint: Endpoint,
  engine: Engine,
  { identify, meter, shedder }: Gate,
  streams: EventStreams,
): void {
  const { operation, method, path, access } = endpoint;
  const readInput = inputReader(endpoint);
  const timings = engine.services.monitor.requests.of(method, path, requestKindOf(endpoint));

  function respond(reply: FastifyReply, answer: unknown): void {
    // While the server drains, or the caller would send its next request into a connection that is about to close.
    if (!app.server.listening) reply.header("connection", "close");
    if (operation.kind === "stream") {
      sendStream(reply, answer as OpenStream, streams, meter);
      return;
    }
    const status = operation.statusOf?.(answer) ?? (operation.output ? 200 : 204);
    const bytes = status === 204 ? undefined : answerBytes(answer);
    const refusal = bytes && shedder.holdAnswer(reply.raw, bytes.length);
    if (refusal) fail(reply, refusal);
    else if (bytes) sendJson(reply, status, bytes);
    else reply.code(status).send();
    reply.request.call.finish(bytes && !refusal ? bytes.length : 0);
  }

  function giveUp(reply: FastifyReply, error: unknown): void {
    shedder.running--;
    fail(reply, error);
    reply.request.call.finish(0);
  }

  function perform(reply: FastifyReply, input: Fields, startMs: number): Promise<void> {
    const { principal, call } = reply.request;
    return call
      .run(() => engine.call(operation, principal, input))
      .then(
        (answer) => {
          shedder.running--;
          timings.observe(performance.now() - startMs);
          respond(reply, answer);
        },
        (error: unknown) => {
          timings.observe(performance.now() - startMs, statusOf(error));
          giveUp(reply, error);
        },
      );
  }

  app.route({
    method,
    url: path.replace(PATH_PARAM, ":$1"),
    // Before the body is read, so that neither a stranger nor a call that has to wait can have one held.
    onRequest(request: Request, reply, done): void {
      if (request.url.includes("%")) unescapeParams(request.params);
      const principal = principalOf(identify, request.raw.headers.authorization);
      request.principal = principal;
      if (principal.kind !== "account") {
        request.call = new Call(request.raw);
        done();
        return;
      }
      // The meter comes first, so that a call which is forbidden is charged too. The engine checks its access again.
      meter.admit(principal.account, reply, () => {
        try {
          requireAccess(access, principal, endpoint.fieldsIn(request.params));
        } catch (error) {
          return done(error as Error);
        }
        done();
      });
    },
    handler(request: Request, reply): void {
      const { principal, call } = request;
      const startMs = performance.now();
      shedder.requireRoom();
      const input = readInput(request);
      let permit: Promise<void> | undefined;
      if (principal.kind === "account" && operation.kind === "write")
        permit = meter.takeWrites(principal.account, operation.countWrites?.(input) ?? 1);
      else if (method !== "GET") call.charge(PRICES.commit);
      call.keep();
      request.work = permit
        ? permit.then(
            () => perform(reply, input, startMs),
            (error: unknown) => giveUp(reply, error),
          )
        : perform(reply, input, startMs);
      shedder.running++;
    },
  });
}

export function mountEndpoints(app: FastifyInstance, engine: Engine, gate: Gate): void {
  app.decorateRequest("principal");
  app.decorateRequest("call");
  gate.shedder.guard(app);
  const streams = new EventStreams();
  app.addHook("preClose", async () => streams.closeAll());
  for (const endpoint of ENDPOINTS) mount(app, endpoint, engine, gate, streams);
}
