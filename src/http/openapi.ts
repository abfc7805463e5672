import { createRequire } from "node:module";
import swagger from "@fastify/swagger";
import Fastify, { type FastifySchema } from "fastify";
import { z } from "zod";
import type { Access } from "../engine/core/access.js";
import { writeSchema } from "../engine/features/batch.js";
import { ERROR_STATUS } from "../model/errors.js";
import { accountEditSchema, newPostSchema, postEditSchema, tokenRequestSchema } from "../model/inputs.js";
import { PATH_PARAM } from "../model/signature.js";
import { readinessSchema } from "../model/status.js";
import {
  accountPageSchema,
  accountSchema,
  postPageSchema,
  postSchema,
  profileSchema,
  reactionPageSchema,
  writeResultSchema,
} from "../model/types.js";
import { ENDPOINTS, type Endpoint } from "./endpoints.js";
import { EVENT_STREAM_TYPE } from "./event-stream.js";
import { PROBLEM_TYPE, PROTOCOL_CODES } from "./problem.js";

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

const problemSchema = z.object({
  title: z.string(),
  status: z.int(),
  code: z.enum([...Object.keys(ERROR_STATUS), ...PROTOCOL_CODES]).describe("Stable: branch on this."),
  detail: z.string().describe("The cause, for people."),
  index: z.int().optional().describe("Which write of a batch was at fault."),
  dependencies: readinessSchema.shape.dependencies.optional().describe("From `/readyz`."),
});

/** The schemas that have a name of their own in the document, and so in generated clients. */
const NAMED: Record<string, z.ZodType> = {
  Post: postSchema,
  PostPage: postPageSchema,
  Profile: profileSchema,
  ReactionPage: reactionPageSchema,
  Account: accountSchema,
  AccountPage: accountPageSchema,
  WriteResult: writeResultSchema,
  Problem: problemSchema,
  NewPost: newPostSchema,
  PostEdit: postEditSchema,
  AccountEdit: accountEditSchema,
  Write: writeSchema,
  TokenRequest: tokenRequestSchema,
};

/** Where one of these schemas holds another, it gets a reference. */
function convert(schemas: Record<string, z.ZodType>): Record<string, object> {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(schemas)) registry.add(schema, { id });
  const converted = z.toJSONSchema(registry, {
    io: "input",
    unrepresentable: "any",
    uri: (id) => `#/components/schemas/${id}`,
    override({ jsonSchema }): void {
      // A Date, which only the library takes, comes out as a schema that allows anything.
      jsonSchema.anyOf &&= jsonSchema.anyOf.filter((option) => Object.keys(option).length > 0);
      // The format says it better than a pattern of 300 characters.
      if (jsonSchema.format) delete jsonSchema.pattern;
    },
  });
  return Object.fromEntries(
    Object.entries(converted.schemas).map(([id, { $schema: _, $id, ...schema }]) => [id, schema]),
  );
}

function toJson(schema: z.ZodType): object {
  const name = Object.keys(NAMED).find((name) => NAMED[name] === schema);
  return name
    ? { $ref: `#/components/schemas/${name}` }
    : (convert({ ...NAMED, given: schema }).given as object);
}

function response(description: string, schema: z.ZodType | undefined, type = "application/json"): object {
  return schema
    ? { description, content: { [type]: { schema: toJson(schema) } } }
    : { description, type: "null" };
}

const failure = (description: string): object => response(description, problemSchema, PROBLEM_TYPE);

function describe({ operation, name, access, query, body }: Endpoint): FastifySchema {
  const {
    kind,
    output,
    tag,
    summary,
    statuses = output ? { 200: summary } : { 204: "Done, now or before" },
  } = operation;
  const successes = Object.entries(statuses).map(([status, description]) => [
    status,
    kind === "stream"
      ? response(description, z.string(), EVENT_STREAM_TYPE)
      : response(description, status === "204" ? undefined : output),
  ]);
  const wait = { "Retry-After": { description: "Seconds to wait.", type: "integer", minimum: 1 } };
  return {
    ...{ operationId: name, tags: [tag], summary, description: CALLERS[access] },
    ...(query && { querystring: { ...toJson(query), explode: false } }),
    ...(body && { body: toJson(body) }),
    response: {
      ...Object.fromEntries(successes),
      ...(access !== "admin" && {
        429: { ...failure("The token's account is past a rate limit"), headers: wait },
      }),
      default: failure("An error"),
    },
  };
}

/**
 * The plugin reads the routes of a Fastify that serves nothing. On the real one it would be loaded at every start, and
 * Fastify would validate what the engine validates again.
 */
export async function openApiDocument(): Promise<object> {
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const app = Fastify({ exposeHeadRoutes: false });
  app.setValidatorCompiler(() => () => true).setSerializerCompiler(() => String);
  await app.register(swagger, {
    convertConstToEnum: false,
    openapi: {
      openapi: "3.1.0",
      info: { title: "Fanline", version, description },
      security: [{ bearer: [] }],
      tags: ["Timelines", "Posts", "Reactions", "Follows", "Mutes and blocks", "Accounts"].map((name) => ({
        name,
      })),
      components: {
        schemas: convert(NAMED),
        securitySchemes: {
          bearer: { type: "http", scheme: "bearer", description: "The admin key, or a token" },
        },
      },
    },
  });
  const handler = (): void => {};
  for (const endpoint of ENDPOINTS) {
    const { method, path } = endpoint;
    app.route({ method, url: path.replace(PATH_PARAM, ":$1"), schema: describe(endpoint), handler });
  }
  for (const [url, [operationId, summary, schema]] of Object.entries(PROBES)) {
    const responses = { 200: response("It is so", schema), default: failure("An error") };
    app.get(
      url,
      { schema: { operationId, tags: ["Probes"], summary, security: [], response: responses } },
      handler,
    );
  }
  await app.ready();
  const document = app.swagger() as unknown as {
    paths: Record<string, Record<string, { requestBody: { content: Record<string, object> } }>>;
  };
  // The plugin drops an example that stands beside a reference, and takes no relative URL. With one, the document
  // holds behind a proxy that adds a prefix.
  for (const { method, path, example } of ENDPOINTS) {
    if (example)
      Object.assign(
        document.paths[path]?.[method.toLowerCase()]?.requestBody.content["application/json"] ?? {},
        { example },
      );
  }
  return { ...document, servers: [{ url: ".", description: "This server" }] };
}
