import { FanlineError } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";

const SHOWN_CHARACTERS = 40;

export function refuse(detail: string): never {
  throw new FanlineError("invalid_input", detail);
}

export function problemAt(line: number, detail: string): FanlineError {
  return new FanlineError("invalid_input", `Line ${line}: ${detail}`);
}

/** Gives a refusal the line that it is about. */
export function locate(error: unknown, line: number): unknown {
  if (!(error instanceof FanlineError)) return error;
  return new FanlineError(error.code, `Line ${line}: ${error.message}`);
}

export function atLine<Result>(line: number, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw locate(error, line);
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
