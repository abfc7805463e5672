import { FanlineError } from "./errors.js";
import type { ParsedPostRef } from "./inputs.js";
import { type PostId, parsePostId } from "./post-id.js";

export function isByExternalId(ref: ParsedPostRef): ref is { author: string; externalId: string } {
  return typeof ref !== "string" && "externalId" in ref;
}

/** Undefined when no post could have this id. */
export function idInRef(ref: string | { id: string }): PostId | undefined {
  return parsePostId(typeof ref === "string" ? ref : ref.id);
}

export function postNotFound(ref: ParsedPostRef): FanlineError {
  const name = isByExternalId(ref)
    ? `by ${JSON.stringify(ref.author)} with externalId ${JSON.stringify(ref.externalId)}`
    : `with id ${JSON.stringify((typeof ref === "string" ? ref : ref.id).slice(0, 64))}`;
  return new FanlineError("not_found", `There is no post ${name}`);
}
