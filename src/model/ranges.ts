import { z } from "zod";

export function numberBetween(least: number, most: number): z.ZodNumber {
  const expected = `must be a number from ${least} to ${most.toLocaleString("en-US")}`;
  return z.number(expected).min(least, expected).max(most, expected);
}
