import type { FastifyReply, FastifyRequest } from "fastify";

const PREFLIGHT_HEADERS = {
  "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
  "access-control-max-age": "7200",
};

/** Adds the headers that let a page of an allowed origin read the reply. True if the request is its preflight. */
export function applyCors(origins: readonly string[], request: FastifyRequest, reply: FastifyReply): boolean {
  const { headers, method } = request.raw;
  if (headers.origin === undefined || origins.length === 0) return false;
  reply.header("vary", "Origin");
  const allowed = origins.find((origin) => origin === "*" || origin === headers.origin);
  if (!allowed) return false;
  reply.header("access-control-allow-origin", allowed).header("access-control-expose-headers", "Retry-After");
  if (!isPreflight(method, headers)) return false;
  // Any header may be sent: only Authorization gives access, and browsers never add that by themselves.
  const requested = headers["access-control-request-headers"] ?? "authorization";
  reply.headers(PREFLIGHT_HEADERS).header("access-control-allow-headers", requested);
  return true;
}

export function isPreflight(method: string | undefined, headers: FastifyRequest["headers"]): boolean {
  return method === "OPTIONS" && "origin" in headers && "access-control-request-method" in headers;
}
