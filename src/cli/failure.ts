import { FanlineError, messageOf } from "../model/errors.js";
import { printable } from "./terminal.js";

/** A failure that a child process has described already. */
export class ChildFailure extends Error {}

/** One line for whatever a user can put right. Only a bug gets its stack. */
export function describeFailure(error: unknown): string {
  if (error instanceof ChildFailure) return error.message;
  const bug = error instanceof Error && !(error instanceof FanlineError) && !("syscall" in error);
  return bug ? String(error.stack).split("\n").map(printable).join("\n") : printable(messageOf(error));
}
