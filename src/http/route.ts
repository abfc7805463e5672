import type { z } from "zod";
import type { Credentials } from "../auth/credentials.js";
import type { Engine } from "../engine/engine.js";
import type { Sink } from "../engine/features/live/stream.js";
import type { Actor } from "../model/types.js";
import type { EncodedJson } from "../model/utf8.js";
import type { Query } from "./url.js";

/**
 * - `reader`: any token.
 * - `owner`: a token of the account `{id}`.
 * - `writer`: a write token, within its rate limit. The engine decides what it may write.
 * - `admin`: no token.
 *
 * The admin key passes them all.
 */
export type Access = "reader" | "owner" | "writer" | "admin";

export interface Services {
  engine: Engine;
  credentials: Credentials;
}

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Call<Param extends string = string> {
  params: Record<Param, string>;
  /** Undefined when there is no query string. */
  query: Query | undefined;
  body: unknown;
  /** Undefined for the admin key. */
  actor: Actor | undefined;
}

/** Opens a stream into the sink, and gives the function that closes it. */
export type OpenStream = (sink: Sink, lastEventId: unknown) => Promise<() => void>;

/** Serialized JSON is a 200, and nothing is a 204. */
export type Answer =
  string | EncodedJson | undefined | { status: number; json: string | undefined } | { stream: OpenStream };

/** One route: what the server does, and what the OpenAPI document says. The schemas describe; the engine validates. */
export interface Route<Path extends string = string, Param extends string = string> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: Path;
  /** The `operationId`. */
  name: string;
  summary: string;
  access: Access;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** A body that works as it is, for /docs to start from. */
  example?: object;
  /** By status: what it means, and its body if it has one. */
  responses: Record<number, [description: string, schema?: z.ZodType]>;
  /** It answers with Server-Sent Events, not with JSON. */
  streams?: true;
  /** How much of a token's rate limit the request takes, if not one write. */
  writes?(body: unknown): number;
  handle(call: Call<Param>, services: Services): Promise<Answer>;
}

/** Types a handler's `params` from the path. */
export function route<const Path extends string>(definition: Route<Path, ParamsOf<Path>>): Route {
  return definition;
}

export const PATH_PARAM = /\{(\w+)\}/g;

export async function noContent(work: Promise<unknown>): Promise<undefined> {
  await work;
}
