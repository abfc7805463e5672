import type { Identify } from "../auth/credentials.js";
import { FanlineError } from "../model/errors.js";
import type { Principal } from "../model/principal.js";

const SCHEME = "Bearer ";

function bearerIn(header = ""): string {
  if (header.startsWith(SCHEME) && header[SCHEME.length] !== " ") return header.slice(SCHEME.length);
  const bearer = /^bearer +(.+)$/i.exec(header)?.[1];
  if (bearer) return bearer;
  throw new FanlineError("unauthorized", "Send the admin key or a token, as Authorization: Bearer <value>");
}

export function principalOf(identify: Identify, authorization: string | undefined): Principal {
  return identify(bearerIn(authorization));
}
