import { z } from "zod";
import { parse } from "../model/parse.js";
import { numberBetween } from "../model/ranges.js";
import { SHAPES, type ShapeName } from "../workload/shapes.js";
import { DEFAULTS } from "./flags.js";

const MOST_GENERATED_FOLLOWS = 50_000_000;

function whole(least: number, most: number): z.ZodNumber {
  return numberBetween(least, most).int("must be a whole number");
}

const schema = z
  .object({
    accounts: whole(10, 10_000_000).default(DEFAULTS.accounts),
    follows: whole(1, 5_000).default(DEFAULTS.follows),
    shape: z.enum(Object.keys(SHAPES) as ShapeName[]).default("broadcast"),
    activeShare: numberBetween(0.0001, 1).default(DEFAULTS.activeShare),
    readsPerPost: numberBetween(0.01, 10_000).default(DEFAULTS.readsPerPost),
    requests: whole(100, 1_000_000).default(DEFAULTS.requests),
    rounds: whole(3, 100).default(DEFAULTS.rounds),
    seed: whole(0, 999_999_999).default(DEFAULTS.seed),
    thresholds: z.array(whole(0, 1_000_000_000)).max(10).optional(),
  })
  .refine(({ accounts, follows }) => accounts * follows <= MOST_GENERATED_FOLLOWS, {
    path: ["accounts"],
    error: `times follows must be at most ${MOST_GENERATED_FOLLOWS}`,
  })
  .refine(({ requests, readsPerPost }) => requests >= readsPerPost + 1, {
    path: ["requests"],
    error: "must be more than the reads per post, or a round would hold no post",
  });

export type SimulationOptions = z.output<typeof schema>;

export function parseOptions(input: unknown): SimulationOptions {
  return parse(schema, input, "The options");
}
