import { FanlineError } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";

const SHOWN_CHARACTERS = 40;
const LISTED = 10;

export function problemAt(line: number, detail: string): FanlineError {
  return new FanlineError("invalid_input", `Line ${line}: ${detail}`);
}

/** Starts a refusal with the line or the field that it is about. Any other error stays as it is. */
export function prefixed(error: unknown, prefix: string): unknown {
  return error instanceof FanlineError ? new FanlineError(error.code, `${prefix} ${error.message}`) : error;
}

export function atLine<Result>(line: number, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw prefixed(error, `Line ${line}:`);
  }
}

export function rowTooLarge(line: number, hint: string): FanlineError {
  const limit = `${LIMITS.requestBytes / 2 ** 20} MB`;
  return new FanlineError("too_large", `Line ${line}: the row is longer than the limit of ${limit}. ${hint}`);
}

/** A value for a message. Never a post's text. */
export function shown(value: string): string {
  return JSON.stringify(value.length > SHOWN_CHARACTERS ? `${value.slice(0, SHOWN_CHARACTERS)}…` : value);
}

/** The first few, for a message. */
export function listed(items: readonly string[], separator = ", "): string {
  return items.slice(0, LISTED).join(separator) + (items.length > LISTED ? `${separator}and more` : "");
}
