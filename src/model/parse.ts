import { z } from "zod";
import { FanlineError } from "./errors.js";

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      if (issue.input === undefined) return "is required";
      return `must be ${/^[aeiou]/.test(issue.expected) ? "an" : "a"} ${issue.expected}`;
    case "unrecognized_keys":
      return `has no field ${JSON.stringify(issue.keys[0]?.slice(0, 64))}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "invalid_union":
      return Array.isArray(issue.options) ? `must be one of ${issue.options.join(", ")}` : undefined;
    case "too_big":
      return issue.origin === "array" ? `must have at most ${issue.maximum} items` : undefined;
    case "too_small":
      return issue.origin === "array" ? "must not be empty" : undefined;
    default:
      return undefined;
  }
}

/** Throws `invalid_input`, naming the field at fault, or `subject` if that is the input as a whole. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  subject: string,
): z.output<Schema> {
  const result = schema.safeParse(input, { error: describe });
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt field also makes a required one missing, and the misspelling is the cause.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  throw new FanlineError("invalid_input", `${issue.path.join(".") || subject} ${issue.message}`);
}

/** Compiling a schema takes milliseconds, which a process that uses it only a few times would never get back. */
const USES_BEFORE_COMPILING = 100;

/** As `parse`, for a schema that may be used over and over. */
export function compiledParser<Schema extends z.ZodType>(
  schema: Schema,
): (input: unknown, subject: string) => z.output<Schema> {
  let [current, uses] = [schema, 0];
  return (input, subject) => {
    if (++uses === USES_BEFORE_COMPILING) current = z.compile(schema);
    return parse(current, input, subject);
  };
}
