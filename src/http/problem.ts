import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { FastifyError, FastifyReply } from "fastify";
import { type ErrorCode, FanlineError, messageOf } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import type { Logger } from "../ports/logger.js";

export const PROBLEM_TYPE = "application/problem+json";
/** The request line and the headers together. The largest token that Fanline signs fits. */
export const HEADER_BYTES: number = 64 * 1024;

/** Faults of HTTP itself, which the library cannot meet. */
export const PROTOCOL_CODES = ["method_not_allowed", "request_timeout"] as const;

export interface Problem {
  status: number;
  code: ErrorCode | (typeof PROTOCOL_CODES)[number];
  detail: string;
  index?: number;
}

export class RateLimitError extends FanlineError {
  constructor(
    detail: string,
    readonly retryAfterSeconds: number,
  ) {
    super("rate_limited", detail);
  }
}

export const NOT_JSON: Problem = {
  status: 415,
  code: "unsupported_media_type",
  detail: "The body must be JSON, sent with Content-Type: application/json",
};

/** By the `code` of Fastify's and Node's own errors. */
const KNOWN = new Map<unknown, Problem>(
  Object.entries({
    FST_ERR_CTP_INVALID_MEDIA_TYPE: NOT_JSON,
    FST_ERR_CTP_BODY_TOO_LARGE: {
      status: 413,
      code: "too_large",
      detail: `The body must be at most ${LIMITS.requestBytes} bytes`,
    },
    FST_ERR_BAD_URL: {
      status: 400,
      code: "invalid_input",
      detail: "The path is not percent-encoded UTF-8; write a % itself as %25",
    },
    HPE_HEADER_OVERFLOW: {
      status: 431,
      code: "too_large",
      detail: `The URL and headers must be at most ${HEADER_BYTES} bytes`,
    },
    ERR_HTTP_REQUEST_TIMEOUT: {
      status: 408,
      code: "request_timeout",
      detail: "The request took too long to arrive",
    },
  } satisfies Record<string, Problem>),
);

const INTERNAL: Problem = {
  status: 500,
  code: "internal",
  detail: "The server failed; its log has the cause",
};

function problemOf(error: unknown): Problem {
  if (error instanceof FanlineError) {
    const { status, code, message: detail, index } = error;
    return status === 500 ? INTERNAL : { status, code, detail, index };
  }
  const { code, statusCode: status = 500 } = (error ?? {}) as Partial<FastifyError>;
  return (
    KNOWN.get(code) ?? (status < 500 ? { status, code: "invalid_input", detail: messageOf(error) } : INTERNAL)
  );
}

export function problemJson(problem: Problem): string {
  return JSON.stringify({ title: STATUS_CODES[problem.status], ...problem });
}

export function sendProblem(reply: FastifyReply, problem: Problem): void {
  if (problem.status === 401) reply.header("www-authenticate", "Bearer");
  if ([429, 503].includes(problem.status) && !reply.hasHeader("retry-after")) reply.header("retry-after", 1);
  // Fastify would hang up on a caller that is still sending, which then sees a reset and not this answer.
  if (problem.status === 413 || problem.code === "overloaded") reply.removeHeader("connection");
  // As bytes, or Fastify would add a charset, which this type does not have.
  reply
    .code(problem.status)
    .type(PROBLEM_TYPE)
    .send(Buffer.from(problemJson(problem)));
}

export function sendError(reply: FastifyReply, error: unknown, logger: Logger): void {
  const problem = problemOf(error);
  if (problem === INTERNAL) {
    const { method, routeOptions } = reply.request;
    // Only the stack: a driver's error can carry the values of its query, and so a post's text.
    const stack = error instanceof Error ? error.stack : String(error);
    logger.error({ method, route: routeOptions.url, stack }, "A request failed");
  }
  if (error instanceof RateLimitError) reply.header("retry-after", error.retryAfterSeconds);
  sendProblem(reply, problem);
}

/** Answers what Node's parser refused, for which there is no request and no reply. */
export function answerClientError(error: Error & { code?: string }, socket: Socket): void {
  const detail = `The request is not valid HTTP: ${error.message}`;
  const problem = KNOWN.get(error.code) ?? { status: 400, code: "invalid_input", detail };
  const body = problemJson(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}`,
    `content-type: ${PROBLEM_TYPE}`,
    `content-length: ${Buffer.byteLength(body)}`,
    "connection: close",
  ];
  if (socket.writable) socket.write(`${head.join("\r\n")}\r\n\r\n${body}`);
  socket.destroy();
}
