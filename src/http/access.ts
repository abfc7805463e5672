import type { Identify } from "../auth/credentials.js";
import { requireWriteScope } from "../engine/core/commit/permissions.js";
import { FanlineError } from "../model/errors.js";
import type { Actor } from "../model/types.js";
import type { Access } from "./route.js";

const SCHEME = "Bearer ";

function bearerIn(header = ""): string {
  if (header.startsWith(SCHEME) && header[SCHEME.length] !== " ") return header.slice(SCHEME.length);
  const bearer = /^bearer +(.+)$/i.exec(header)?.[1];
  if (bearer) return bearer;
  throw new FanlineError("unauthorized", "Send the admin key or a token, as Authorization: Bearer <value>");
}

/** Undefined for the admin key. */
export function callerOf(identify: Identify, authorization: string | undefined): Actor | undefined {
  return identify(bearerIn(authorization));
}

/** Throws unless the caller may use a route with this access. `account` is the route's `{id}`. */
export function requireAccess(actor: Actor | undefined, access: Access, account?: string): void {
  if (actor === undefined) return;
  if (access === "admin") throw new FanlineError("forbidden", "Only the admin key may do this");
  if (access === "writer") requireWriteScope(actor);
  if (access === "owner" && actor.account !== account) {
    throw new FanlineError("forbidden", `This token reads only as ${JSON.stringify(actor.account)}`);
  }
}
