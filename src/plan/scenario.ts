import { z } from "zod";
import { parse } from "../model/parse.js";
import { numberBetween } from "../model/ranges.js";
import { DEFAULTS } from "./flags.js";

const schema = z
  .object({
    users: numberBetween(2, 1e10),
    follows: numberBetween(1, 1e6),
    postsPerDay: numberBetween(0, 1e12),
    readsPerSecond: numberBetween(0, 1e9),
    activeShare: numberBetween(0, 1).default(DEFAULTS.activeShare),
    peakFactor: numberBetween(1, 1_000).default(DEFAULTS.peakFactor),
    largestAccount: numberBetween(1, 1e10).optional(),
  })
  .transform(({ largestAccount, ...given }) => ({
    ...given,
    largestAccount: largestAccount ?? Math.max(given.follows, Math.round(given.users / 10)),
  }))
  .refine(({ follows, users }) => follows < users, {
    path: ["follows"],
    error: "is how many accounts each user follows, so it must be fewer than the users",
  })
  .refine(({ largestAccount, follows, users }) => largestAccount >= follows && largestAccount <= users, {
    path: ["largestAccount"],
    error: "must be at least the average follows, and at most the users",
  });

export type Scenario = z.output<typeof schema>;

export function parseScenario(input: unknown): Scenario {
  return parse(schema, input, "The scenario");
}
