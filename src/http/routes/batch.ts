import { z } from "zod";
import { withField } from "../../engine/page-json.js";
import { writeSchema } from "../../model/inputs.js";
import { LIMITS } from "../../model/limits.js";
import { parse } from "../../model/parse.js";
import { type Route, route } from "../route.js";
import { writeResultSchema } from "../schemas.js";

const envelopeSchema = z.strictObject({ writes: z.custom<unknown[]>(Array.isArray, "must be an array") });
const writesSchema = z.array(writeSchema).max(LIMITS.writesPerBatch);

function writesIn(body: unknown): unknown[] {
  return Array.isArray(body) ? body : parse(envelopeSchema, body, "The body").writes;
}

export const batchRoutes: Route[] = [
  route({
    method: "POST",
    path: "/v1/batch",
    name: "batch",
    summary: "Apply many writes in order, all or none",
    access: "writer",
    body: z.union([z.strictObject({ writes: writesSchema }), writesSchema]),
    example: {
      writes: [
        { op: "follow", follower: "alice", followee: "bob" },
        { op: "post", author: "bob", text: "Hello" },
      ],
    },
    responses: { 200: ["A result for each write", z.object({ results: z.array(writeResultSchema) })] },
    writes: (body) => Math.max(1, writesIn(body).length),
    async handle({ body, actor }, { engine }) {
      const results = (await engine.writes.batch(writesIn(body), actor)).map(({ json, ...outcome }) =>
        json === undefined ? JSON.stringify(outcome) : withField(JSON.stringify(outcome), `"post":${json}`),
      );
      return `{"results":[${results.join(",")}]}`;
    },
  }),
];
