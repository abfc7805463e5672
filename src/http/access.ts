import type { Identify } from "../auth/credentials.js";
import { requireWriteScope } from "../engine/write/permissions.js";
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

/** The caller, if it may use a route with this access. `account` is the route's `{id}`. */
export function admit(
  identify: Identify,
  authorization: string | undefined,
  access: Access,
  account: string | undefined,
): Actor | undefined {
  const actor = identify(bearerIn(authorization));
  if (actor === undefined) return undefined;
  if (access === "admin") throw new FanlineError("forbidden", "Only the admin key may do this");
  if (access === "writer") requireWriteScope(actor);
  if (access === "owner" && actor.account !== account) {
    throw new FanlineError("forbidden", `This token reads only as ${JSON.stringify(actor.account)}`);
  }
  return actor;
}
