import { z } from "zod";
import { LIMITS } from "./limits.js";
import { MAX_TIME_MS } from "./post-id.js";
import type { Json } from "./types.js";

function fitsBytes(text: string, limit: number): boolean {
  return text.length * 3 <= limit || (text.length <= limit && Buffer.byteLength(text) <= limit);
}

/** Why a string cannot name an account, a type or an external id; undefined if it can. */
function nameProblem(name: string): string | undefined {
  if (name === "") return "must not be empty";
  if (!fitsBytes(name, LIMITS.nameBytes)) return `must be at most ${LIMITS.nameBytes} bytes`;
  if (/[\p{Cc}\p{Cs}]/u.test(name)) return "must not hold control characters or unpaired surrogates";
  return undefined;
}

const INEXACT = "is too large to be exact as a JSON number; send it as a string";

function dataProblem(value: unknown, depth: number, budget: { values: number }): string | undefined {
  if (--budget.values < 0) return `must be at most ${LIMITS.dataBytes} bytes as JSON`;
  if (value === null || typeof value === "string" || typeof value === "boolean") return undefined;
  if (typeof value === "number") {
    if (Number.isNaN(value)) return "holds NaN, which JSON cannot";
    // A number such as 6.02e23 is as it was sent. One with more digits than that may have lost some in parsing.
    const scientific =
      Number.isFinite(value) && Math.abs(value) >= 1e21 && Number(value.toPrecision(12)) === value;
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && !scientific
      ? `holds a number that ${INEXACT}`
      : undefined;
  }
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "holds an invalid Date" : undefined;
  if (Object.prototype.toString.call(value) !== "[object Object]" && !Array.isArray(value)) {
    return "must hold only JSON values";
  }
  if (depth === LIMITS.dataDepth) return `must be nested at most ${LIMITS.dataDepth} deep`;
  for (const child of Array.isArray(value) ? value : Object.values(value as object)) {
    const absent = child === undefined && !Array.isArray(value);
    const problem = absent ? undefined : dataProblem(child, depth + 1, budget);
    if (problem) return problem;
  }
  return undefined;
}

function refuse(context: z.RefinementCtx, message: string): never {
  context.addIssue({ code: "custom", message });
  return z.NEVER;
}

export const nameField = z
  .union([z.string(), z.number()], {
    error: (issue) => (issue.input === undefined ? "is required" : "must be a string or an integer"),
  })
  .transform((value, context): string => {
    if (typeof value === "number" && !Number.isSafeInteger(value)) {
      return refuse(context, Number.isInteger(value) ? INEXACT : "must be a string or an integer");
    }
    const name = String(value);
    const problem = nameProblem(name);
    return problem ? refuse(context, problem) : name;
  })
  .describe(`1 to ${LIMITS.nameBytes} bytes, no control characters. An integer is taken as its digits.`);

export const textField = z
  .string()
  .refine((text) => fitsBytes(text, LIMITS.textBytes), `must be at most ${LIMITS.textBytes} bytes`)
  .describe(`Up to ${LIMITS.textBytes} bytes.`);

/** The result is a copy, so a caller that goes on changing its object cannot change the post. */
export const dataField = z
  .unknown()
  .transform((value, context): Json => {
    const problem = dataProblem(value, 0, { values: LIMITS.dataBytes });
    if (problem) return refuse(context, problem);
    const json = JSON.stringify(value);
    if (!fitsBytes(json, LIMITS.dataBytes)) {
      return refuse(context, `must be at most ${LIMITS.dataBytes} bytes as JSON`);
    }
    return JSON.parse(json) as Json;
  })
  .describe(`The application's own JSON: up to ${LIMITS.dataBytes} bytes, ${LIMITS.dataDepth} deep.`);

const ZONED_TIME =
  /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[+-]([01]\d|2[0-3]):?[0-5]\d)$/;
const calendarDate = z.iso.date({ abort: true });

/** With or without seconds, and with or without a colon in the offset, as other languages write them. */
function isZonedTime(text: string): boolean {
  return calendarDate.safeParse(ZONED_TIME.exec(text)?.[1]).success;
}

/** Parses to milliseconds. A time without a zone is refused, as it would depend on the server's. */
export const timeField = z
  .union([z.stringFormat("date-time", isZonedTime, { abort: true }), calendarDate, z.date()], {
    error: "must be an ISO 8601 time with a zone, such as 2024-05-01T12:00:00Z",
  })
  .transform((value, context): number => {
    const timeMs = new Date(value).getTime();
    return timeMs >= 0 ? Math.min(timeMs, MAX_TIME_MS + 1) : refuse(context, "must not be before 1970");
  });
