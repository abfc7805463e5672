import { ProtocolError } from "@platformatic/kafka";
import { messageOf } from "../../model/errors.js";

/** The client wraps the errors that matter in ones that say only "failed". */
function causesOf(error: unknown): unknown[] {
  if (error instanceof AggregateError) return error.errors.flatMap(causesOf);
  return error instanceof Error && error.cause ? [error, ...causesOf(error.cause)] : [error];
}

/** Whether a broker's refusal is among the causes, with this value for the property. */
export function refusedWith(error: unknown, property: string, value: string | boolean): boolean {
  return causesOf(error).some((cause) => cause instanceof ProtocolError && cause[property] === value);
}

export function explain(error: unknown): string {
  const reasons = causesOf(error).map((cause) =>
    cause instanceof ProtocolError
      ? `${cause.serverErrorMessage || cause.message} (${cause.apiId})`
      : messageOf(cause),
  );
  return [...new Set(reasons)].join(" ");
}
