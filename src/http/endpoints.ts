import { z } from "zod";
import { OPERATIONS_BY_NAME, type Services } from "../engine/assemble.js";
import type { Operation } from "../engine/core/operation.js";
import { FanlineError } from "../model/errors.js";
import { type Fields, PATH_PARAM, POST_PATH } from "../model/signature.js";

/** One route, as it follows from its operation. */
export interface Endpoint extends Pick<Operation, "access" | "example"> {
  operation: Operation<Services>;
  /** The `operationId`. */
  name: string;
  method: string;
  /** As the OpenAPI document writes it. */
  path: string;
  query?: z.ZodObject | undefined;
  body?: z.ZodType | undefined;
  /** The fields of the input that the path gives. */
  fieldsIn(params: Record<string, string>): Fields;
}

/** How a query names a post. */
const POST_IN_QUERY = {
  post: z.string().optional().describe("The post's id."),
  author: z.string().optional().describe("With `externalId`, in place of `post`."),
  externalId: z.string().optional(),
};

export function withPostIn({ post, author, externalId, ...others }: Fields = {}): Fields {
  if (post !== undefined && author === undefined && externalId === undefined) return { post, ...others };
  if (post === undefined && author !== undefined && externalId !== undefined)
    return { post: { author, externalId }, ...others };
  throw new FanlineError("invalid_input", "Name the post with ?post=<id>, or with ?author=…&externalId=…");
}

function endpointsOf([methodName, operation]: [string, Operation<Services>]): Endpoint[] {
  const { access, example, operationId: name = methodName } = operation;
  const [method, template] = operation.route.split(" ") as [string, string];
  const inPath = Array.from(
    template.matchAll(PATH_PARAM),
    ([, param = "", field = param]) => [param, field] as const,
  );
  const others = Object.entries(operation.input.shape).filter(
    ([field]) => !inPath.some((pair) => pair[1] === field),
  );
  const shape = Object.fromEntries(others);
  const endpoint: Endpoint = {
    ...{ operation, name, access, example, method },
    path: template.replace(PATH_PARAM, "{$1}"),
    query:
      example || others.length === 0
        ? undefined
        : z.object({ ...shape, ...("post" in shape && POST_IN_QUERY) }),
    body: example && (operation.body ?? z.strictObject(shape)),
    fieldsIn(params) {
      const fields: Fields = {};
      for (const [param, field] of inPath) fields[field] = params[param];
      return fields;
    },
  };
  if (!template.startsWith(POST_PATH.byId)) return [endpoint];
  const byExternalId: Endpoint = {
    ...endpoint,
    name: `${name}ByExternalId`,
    path: template.replace(POST_PATH.byId, POST_PATH.byExternalId).replace(PATH_PARAM, "{$1}"),
    fieldsIn: (params) => ({
      ...endpoint.fieldsIn(params),
      post: { author: params.id, externalId: params.externalId },
    }),
  };
  return [endpoint, byExternalId];
}

// Two methods may share a route.
const byRoute = new Map(Object.entries(OPERATIONS_BY_NAME).map((entry) => [entry[1].route, entry]));

/** Every `/v1` route. */
export const ENDPOINTS: Endpoint[] = [...byRoute.values()].flatMap(endpointsOf);
