import { z } from "zod";
import { verifyOptionsSchema } from "../../engine/features/operators/verify.js";
import { deadLetterOptionsSchema } from "../../model/inputs.js";
import { parse } from "../../model/parse.js";
import { NOT_A_ROUTE, ROUTES } from "../../model/routing.js";
import { noContent, type Route, route } from "../route.js";
import { deadLetterSchema, statusSchema, verifyReportSchema } from "../status-schemas.js";

const WHOLE = "must be a whole number, 0 or more";
const pinSchema = z.strictObject({ route: z.enum(ROUTES, NOT_A_ROUTE) });
const thresholdSchema = z.strictObject({ threshold: z.int(WHOLE).min(0, WHOLE) });
const privacySchema = z.strictObject({ defaultPrivate: z.boolean() });
const replaySchema = z.strictObject({ ids: z.array(z.int()).optional().describe("All, if left out.") });

export const operationRoutes: Route[] = [
  route({
    method: "GET",
    path: "/v1/status",
    name: "status",
    summary: "The whole deployment: processes, lag, routing and the heaviest authors",
    access: "admin",
    responses: { 200: ["The status, also while the database is down", statusSchema] },
    handle: async (_, { engine }) => JSON.stringify(await engine.operations.status()),
  }),
  route({
    method: "PUT",
    path: "/v1/accounts/{id}/pin",
    name: "pin",
    summary: "Fix the route of an account's posts",
    access: "admin",
    body: pinSchema,
    example: { route: "pull" },
    responses: { 204: ["Its next posts take this route"] },
    handle: async ({ params, body }, { engine }) =>
      noContent(engine.operations.pin(params.id, parse(pinSchema, body, "body").route)),
  }),
  route({
    method: "DELETE",
    path: "/v1/accounts/{id}/pin",
    name: "unpin",
    summary: "Let the policy route an account's posts again",
    access: "admin",
    responses: { 204: ["It is not pinned"] },
    handle: ({ params }, { engine }) => noContent(engine.operations.pin(params.id, null)),
  }),
  route({
    method: "PUT",
    path: "/v1/routing/threshold",
    name: "setThreshold",
    summary: "Change the threshold on every process, with no restart",
    access: "admin",
    body: thresholdSchema,
    example: { threshold: 5_000 },
    responses: { 204: ["It is stored, and outranks the setting"] },
    handle: async ({ body }, { engine }) =>
      noContent(engine.operations.setThreshold(parse(thresholdSchema, body, "body").threshold)),
  }),
  route({
    method: "DELETE",
    path: "/v1/routing/threshold",
    name: "resetThreshold",
    summary: "Go back to the threshold in the settings",
    access: "admin",
    responses: { 204: ["No threshold is stored"] },
    handle: (_, { engine }) => noContent(engine.operations.setThreshold(null)),
  }),
  route({
    method: "PUT",
    path: "/v1/default-private",
    name: "setDefaultPrivate",
    summary: "Set whether new accounts start private, on every process",
    access: "admin",
    body: privacySchema,
    example: { defaultPrivate: false },
    responses: { 204: ["It is stored"] },
    handle: async ({ body }, { engine }) =>
      noContent(engine.operations.setDefaultPrivate(parse(privacySchema, body, "body").defaultPrivate)),
  }),
  route({
    method: "POST",
    path: "/v1/accounts/{id}/timeline/warm",
    name: "warm",
    summary: "Build a reader's inbox ahead of its first read",
    access: "admin",
    responses: { 204: ["The inbox is built, and its first page loaded"] },
    handle: ({ params }, { engine }) => noContent(engine.reads.timeline(params.id)),
  }),
  route({
    method: "GET",
    path: "/v1/dead-letters",
    name: "deadLetters",
    summary: "The jobs that workers gave up on",
    access: "admin",
    query: deadLetterOptionsSchema,
    responses: { 200: ["Oldest first", z.object({ items: z.array(deadLetterSchema) })] },
    handle: async ({ query }, { engine }) => JSON.stringify({ items: await engine.deadLetters(query) }),
  }),
  route({
    method: "POST",
    path: "/v1/dead-letters/replay",
    name: "replayDeadLetters",
    summary: "Hand dead letters back to the workers",
    access: "admin",
    body: replaySchema,
    example: {},
    responses: { 200: ["How many left the list", z.object({ replayed: z.int() })] },
    handle: async ({ body = {} }, { engine }) =>
      JSON.stringify({ replayed: await engine.replayDeadLetters(parse(replaySchema, body, "body").ids) }),
  }),
  route({
    method: "POST",
    path: "/v1/verify",
    name: "verify",
    summary: "Compare one batch of cached timelines with the database",
    access: "admin",
    body: verifyOptionsSchema,
    example: { sample: 100 },
    responses: { 200: ["What differed", verifyReportSchema] },
    handle: async ({ body }, { engine }) => JSON.stringify(await engine.operations.verify(body)),
  }),
];
