// An operation takes one object. This file maps a method's arguments, and a route's path, onto that object's fields.
// The client uses it too, so it must load nothing that a browser lacks.

import { refuse } from "./errors.js";

export type Fields = Record<string, unknown>;

/** A parameter of a path: `{target}`, or `{id:account}` where the input has another name for it. */
export const PATH_PARAM = /\{(\w+)(?::(\w+))?\}/g;

/** A path that starts so can also name its post by the application's id. */
export const POST_PATH = {
  byId: "/v1/posts/{id:post}",
  byExternalId: "/v1/accounts/{id:author}/posts/{externalId}",
};

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Joins a caller's fields to those that the path or the earlier arguments supply, which it may not give again. */
export function withFields(given: unknown, supplied: Fields, subject: string): Fields {
  if (!isObject(given)) refuse(`${subject} must be an object`);
  for (const field in supplied)
    if (Object.hasOwn(given, field)) refuse(`The request has no field "${field}"`);
  return { ...given, ...supplied };
}

/** The input that a method's arguments make. An argument called `...name` holds all the fields that are left. */
export function inputFrom(method: string, args: readonly string[], given: readonly unknown[]): Fields {
  // `deletePost(post, { viewer })` must not look as if it checked. The index and array that `map` passes are fine.
  const option =
    given.length > args.length && given.slice(args.length).filter(isObject).flatMap(Object.keys)[0];
  if (option)
    refuse(
      `${method} takes no ${args.includes("...options") ? "more " : ""}options, and so has no field ${JSON.stringify(option.slice(0, 64))}`,
    );
  const input: Fields = {};
  for (const [at, name] of args.entries()) {
    if (!name.startsWith("...")) input[name] = given[at];
    else if (name !== "...options" || (given[at] ?? null) !== null)
      return withFields(given[at], input, name.slice(3));
  }
  return input;
}

/** What the client needs of an operation's definition, which it cannot load. */
export interface ClientCall {
  route: string;
  args: readonly string[];
  body?: true | undefined;
  gives?: string | undefined;
  noContent?: unknown;
}
