import { FanlineError } from "./errors.js";

/** A caller's fields as a write, with those that the route or method supplies, which the caller may not name. */
export function withFields(given: unknown, supplied: Record<string, unknown>, subject = "The body"): object {
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new FanlineError("invalid_input", `${subject} must be an object`);
  const taken = Object.keys(supplied).find((field) => Object.hasOwn(given, field));
  if (taken) throw new FanlineError("invalid_input", `The request has no field "${taken}"`);
  return { ...given, ...supplied };
}
