import { accountEditSchema, viewerOptionsSchema } from "../../model/inputs.js";
import { withFields } from "../../model/with-fields.js";
import { noContent, type Route, route } from "../route.js";
import { accountSchema } from "../schemas.js";

export const accountRoutes: Route[] = [
  route({
    method: "GET",
    path: "/v1/accounts/{id}",
    name: "getAccount",
    summary: "An account's counts and data",
    access: "reader",
    query: viewerOptionsSchema,
    responses: { 200: ["The account; one that was never used has counts of 0", accountSchema] },
    handle: ({ params, query }, { engine }) => engine.reads.account(params.id, query),
  }),
  route({
    method: "PATCH",
    path: "/v1/accounts/{id}",
    name: "updateAccount",
    summary: "Make an account private or public, or set its data; null removes the data",
    access: "admin",
    body: accountEditSchema,
    example: { data: { name: "Alice" } },
    responses: { 200: ["The account as it now is", accountSchema] },
    async handle({ params, body, actor }, { engine }) {
      await engine.writes.one(withFields(body, { op: "updateAccount", account: params.id }), actor);
      return engine.reads.account(params.id, { unrestricted: true });
    },
  }),
  route({
    method: "DELETE",
    path: "/v1/accounts/{id}",
    name: "erase",
    summary: "Erase an account, and all that it left",
    access: "admin",
    responses: { 204: ["It is gone from every read, and is being purged in the background"] },
    handle: ({ params }, { engine }) => noContent(engine.writes.one({ op: "erase", account: params.id })),
  }),
];
