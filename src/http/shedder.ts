import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { type Readable, Transform } from "node:stream";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Requests } from "../engine/features/operators/requests.js";
import { FanlineError } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import type { Logger } from "../ports/logger.js";

const MB = 1024 * 1024;

/** What one server takes on at once. */
export const CAPACITY = {
  requests: 10_000,
  /** Requests that wait behind another on one connection. */
  pipelined: 128,
  /** Large bodies get only half, so that they cannot crowd out ordinary writes. */
  bodyBytes: 32 * MB,
  /** Large answers that their callers have yet to read. */
  answerBytes: 128 * MB,
} as const;

/** With less than a quarter of the room, a process could not take the largest body. */
const MOST_PARTS = CAPACITY.bodyBytes / 2 / LIMITS.requestBytes;

const REASONS = {
  requests: "Too many requests are in progress",
  pipelined: "Too many requests are pipelined on this connection",
  bodies: "Too many writes are in progress",
  answers: "Too many large answers are waiting to be read",
};

const LARGE_BYTES = 64 * 1024;
const STALLED_READER_MS = 30_000;
const WARN_EVERY_MS = 10_000;

declare module "fastify" {
  interface FastifyRequest {
    /** The handler's work, which goes on, and holds the body, even if the caller hangs up. */
    work: Promise<unknown> | undefined;
  }
}

type Proceed = (error?: Error | null, payload?: Readable) => void;

/** Bounds the memory that requests hold, by refusing with `overloaded` whatever does not fit. */
export class Shedder {
  /** Handlers at work. Whoever starts one counts it. */
  running = 0;
  private bodyBytes = 0;
  private answerBytes = 0;
  private readonly pipelined = new WeakMap<Socket, number>();
  private warnAtMs = 0;
  /** This process's part of the server's capacity. */
  private readonly part: number;

  constructor(
    private readonly logger: Logger,
    private readonly shed: Requests["shed"],
    dividedBy = 1,
  ) {
    this.part = 1 / Math.min(dividedBy, MOST_PARTS);
  }

  /** It acts once the caller is known and before the body is read, so a stranger takes no room. */
  guard(app: FastifyInstance): void {
    app.decorateRequest("work", undefined);
    app.addHook("preParsing", (request, { raw: response }, _payload, proceed) => {
      if (response.socket) this.admitBody(request, response, proceed);
      else this.awaitTurn(request, response, proceed);
    });
  }

  requireRoom(): void {
    if (this.running >= CAPACITY.requests * this.part) throw this.refusal("requests");
  }

  /** Gives the error to send in place of an answer that there is no room for. */
  holdAnswer(response: ServerResponse, bytes: number): FanlineError | undefined {
    if (bytes <= LARGE_BYTES || response.closed) return undefined;
    // The answer to a write is always sent, as the write has been made.
    if (response.req.method === "GET" && this.answerBytes >= CAPACITY.answerBytes * this.part)
      return this.refusal("answers");
    this.answerBytes += bytes;
    response.setTimeout(STALLED_READER_MS).once("close", () => {
      this.answerBytes -= bytes;
    });
    return undefined;
  }

  /** Node would start all of a connection's pipelined requests at once, and keep every answer until it is read. */
  private awaitTurn(request: FastifyRequest, response: ServerResponse, proceed: Proceed): void {
    const { socket } = request.raw;
    const waiting = this.pipelined.get(socket) ?? 0;
    if (waiting >= CAPACITY.pipelined) {
      proceed(this.refusal("pipelined"));
      return;
    }
    this.pipelined.set(socket, waiting + 1);
    response.once("socket", () => {
      this.pipelined.set(socket, (this.pipelined.get(socket) as number) - 1);
      // Node has yet to finish handing the socket over.
      process.nextTick(() => socket.destroyed || this.admitBody(request, response, proceed));
    });
  }

  private admitBody(request: FastifyRequest, response: ServerResponse, proceed: Proceed): void {
    const { method, headers } = request.raw;
    const declared = Number(headers["content-length"] ?? 0);
    // Neither the body of a read nor one that is too large is ever kept.
    if (method === "GET" || method === "HEAD" || declared > LIMITS.requestBytes) {
      proceed();
      return;
    }
    let held = 0;
    const hold = (bytes: number): FanlineError | undefined => {
      const room = held + bytes > LARGE_BYTES ? CAPACITY.bodyBytes / 2 : CAPACITY.bodyBytes;
      if (this.bodyBytes + bytes > room * this.part) return this.refusal("bodies");
      this.bodyBytes += bytes;
      held += bytes;
      return undefined;
    };
    const release = (): void => {
      this.bodyBytes -= held;
    };
    response.once("close", () => (request.work ? request.work.then(release, release) : release()));
    if (headers["transfer-encoding"]) proceed(null, metered(request.raw, response, hold));
    else proceed(hold(declared));
  }

  private refusal(kind: keyof Requests["shed"]): FanlineError {
    const reason = REASONS[kind];
    this.shed[kind]++;
    if (performance.now() >= this.warnAtMs) {
      this.warnAtMs = performance.now() + WARN_EVERY_MS;
      this.logger.warn({ reason }, "overloaded, so some requests are refused");
    }
    return new FanlineError("overloaded", `${reason}; try again shortly`);
  }
}

/** A body of unknown length takes its room as it arrives. What comes after the answer is read and thrown away. */
function metered(
  body: Readable,
  response: ServerResponse,
  hold: (bytes: number) => Error | undefined,
): Readable {
  const meter = new Transform({
    transform(chunk: Buffer, _encoding, next): void {
      if (response.writableEnded || response.closed) next();
      else next(hold(chunk.length), chunk);
    },
  });
  return body.pipe(meter).on("error", () => body.resume());
}
