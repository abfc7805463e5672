import { createRequire } from "node:module";
import { z } from "zod";
import { EVENT_STREAM_TYPE } from "./event-stream.js";
import { PROBLEM_TYPE } from "./problem.js";
import { type Access, PATH_PARAM, type Route } from "./route.js";
import { ROUTES_BY_TAG } from "./routes/index.js";
import { NAMED_SCHEMAS, problemSchema, readinessSchema } from "./schemas.js";

type JsonSchema = z.core.JSONSchema.BaseSchema;

const CALLERS: Record<Access, string> = {
  reader: "For the admin key, or any token.",
  owner: "For the admin key, or a token of this account.",
  writer: "For the admin key, or a token with scope `write` that acts as itself.",
  admin: "For the admin key only.",
};

const PROBES = {
  "/healthz": ["health", "Whether the process is running", z.object({ status: z.literal("ok") })],
  "/readyz": ["readiness", "Whether it can serve; 503 when the database is down", readinessSchema],
} as const;

function referenceTo(schema: unknown): JsonSchema | undefined {
  const name = Object.keys(NAMED_SCHEMAS).find((name) => NAMED_SCHEMAS[name] === schema);
  return name ? { $ref: `#/components/schemas/${name}` } : undefined;
}

function toJsonSchema(schema: z.ZodType): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }): void {
      const reference = zodSchema === (schema as unknown) ? undefined : referenceTo(zodSchema);
      if (reference) {
        for (const keyword of Object.keys(jsonSchema)) delete jsonSchema[keyword];
        Object.assign(jsonSchema, reference);
      }
      // A Date, which only the library takes, comes out as a schema that allows anything.
      jsonSchema.anyOf &&= jsonSchema.anyOf.filter((option) => Object.keys(option).length > 0);
      // The format says it better than a pattern of 300 characters.
      if (jsonSchema.format) delete jsonSchema.pattern;
    },
  });
  return converted;
}

function content(schema: z.ZodType, example?: object, type = "application/json"): object {
  return { content: { [type]: { schema: referenceTo(schema) ?? toJsonSchema(schema), example } } };
}

function failure(description: string): object {
  return { description, ...content(problemSchema, undefined, PROBLEM_TYPE) };
}

function rateLimited(): object {
  const wait = { description: "Seconds to wait.", schema: { type: "integer", minimum: 1 } };
  return { ...failure("The token's account is past a rate limit"), headers: { "Retry-After": wait } };
}

function responses(successes: Route["responses"], type?: string): object {
  const entries = Object.entries(successes).map(([status, [description, schema]]) => [
    status,
    { description, ...(schema && content(schema, undefined, type)) },
  ]);
  return { ...Object.fromEntries(entries), default: failure("An error") };
}

function parameters({ path, query }: Route): object[] {
  const { properties = {}, required = [] } = query ? toJsonSchema(query) : {};
  const inPath = Array.from(path.matchAll(PATH_PARAM), ([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(properties as Record<string, JsonSchema>).map(
    ([name, { description, ...schema }]) => ({
      name,
      in: "query",
      required: required.includes(name),
      description,
      schema,
      explode: false,
    }),
  );
  return [...inPath, ...inQuery];
}

function operation(route: Route, tag: string): object {
  return {
    operationId: route.name,
    tags: [tag],
    summary: route.summary,
    description: CALLERS[route.access],
    parameters: parameters(route),
    requestBody: route.body && { required: true, ...content(route.body, route.example) },
    responses: {
      ...responses(route.responses, route.streams ? EVENT_STREAM_TYPE : undefined),
      ...(route.access !== "admin" && { 429: rateLimited() }),
    },
  };
}

/** Made from the table of routes, and from the schemas with which the engine validates. */
export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [tag, routes] of Object.entries(ROUTES_BY_TAG)) {
    for (const route of routes) {
      paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route, tag) };
    }
  }
  for (const [path, [operationId, summary, schema]] of Object.entries(PROBES)) {
    const answers = responses({ 200: ["It is so", schema] });
    paths[path] = { get: { operationId, tags: ["Probes"], summary, security: [], responses: answers } };
  }
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const schemas = Object.entries(NAMED_SCHEMAS).map(([name, schema]) => [name, toJsonSchema(schema)]);
  return {
    openapi: "3.1.0",
    info: { title: "Fanline", version, description },
    // Relative to the document, so that it holds behind a proxy that adds a prefix.
    servers: [{ url: ".", description: "This server" }],
    security: [{ bearer: [] }],
    paths,
    components: {
      schemas: Object.fromEntries(schemas),
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer", description: "The admin key, or a token" },
      },
    },
  };
}
