import { z } from "zod";
import { Encoded } from "../../model/answer.js";
import { FanlineError, mapIndexed } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { compiledParser, parse } from "../../model/parse.js";
import { type WriteResult, writeResultSchema } from "../../model/types.js";
import { toUtf8, withField } from "../../model/utf8.js";
import { commitWrites, type Outcome, type Planned, type WriteSteps } from "../core/commit/write.js";
import { defineOperation } from "../core/operation.js";
import type { Uses } from "../core/services.js";
import * as WRITES from "./writes.js";

type Writes = typeof WRITES;

/** One write of a batch: the name of its method, and the fields of its input. */
export type Write = { [Op in keyof Writes]: { op: Op } & z.input<Writes[Op]["input"]> }[keyof Writes];

const variants = Object.entries(WRITES).map(([op, { input }]) =>
  (input as z.ZodObject).extend({ op: z.literal(op) }),
);
export const writeSchema = z.discriminatedUnion("op", variants as [never]) as z.ZodType<
  { op: keyof Writes },
  Write
>;

const STEPS = new Map(Object.entries(WRITES).map(([op, { steps }]) => [op, steps]));
const parseWrite = compiledParser(writeSchema);
const writesField = z.array(writeSchema).max(LIMITS.writesPerBatch);
const batchSchema = z.strictObject({ writes: writesField });
const envelopeSchema = z.strictObject({
  writes: z
    .custom<unknown[]>(Array.isArray, { error: "must be an array", abort: true })
    .refine(
      ({ length }) => length <= LIMITS.writesPerBatch,
      `must be at most ${LIMITS.writesPerBatch} writes`,
    ),
});

function namingTheWrite(error: unknown): never {
  if (!(error instanceof FanlineError) || error.index === undefined) throw error;
  throw new FanlineError(error.code, `writes[${error.index}]: ${error.message}`, { index: error.index });
}

function resultJson({ json, ...outcome }: Outcome): string {
  return json === undefined ? JSON.stringify(outcome) : withField(JSON.stringify(outcome), `"post":${json}`);
}

/** Applies the writes in order, all or none. */
export const batch = defineOperation({
  kind: "write",
  access: "writer",
  summary: "Apply many writes in order, all or none",
  tag: "Batches",
  route: "POST /v1/batch",
  args: ["writes"],
  input: batchSchema,
  output: z.object({ results: z.array(writeResultSchema) }),
  gives: "results",
  body: z.union([batchSchema, writesField]),
  example: {
    writes: [
      { op: "follow", follower: "alice", followee: "bob" },
      { op: "post", author: "bob", text: "Hello" },
    ],
  },
  adapt: (body) => (Array.isArray(body) ? { writes: body } : body),
  countWrites: ({ writes }) => (Array.isArray(writes) && writes.length) || 1,
  // One write at a time, so that an error says which, and the rest are not looked at.
  parse(input) {
    const { writes } = parse(envelopeSchema, input, "The body");
    try {
      return { writes: mapIndexed(writes, (write) => parseWrite(write, "The write")) };
    } catch (error) {
      return namingTheWrite(error);
    }
  },
  async run(services: Uses<"store" | "readings" | "committer">, principal, { writes }) {
    const planned = writes.map((write): Planned => [STEPS.get(write.op) as WriteSteps<object>, write]);
    const outcomes = await commitWrites(services, principal, planned).catch(namingTheWrite);
    return new Encoded(
      toUtf8<{ results: WriteResult[] }>(`{"results":[${outcomes.map(resultJson).join()}]}`),
    );
  },
});
