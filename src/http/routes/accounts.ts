import { accountEditSchema } from "../../model/inputs.js";
import { withFields } from "../body.js";
import { type Route, route } from "../route.js";
import { accountSchema } from "../schemas.js";

export const accountRoutes: Route[] = [
  route({
    method: "GET",
    path: "/v1/accounts/{id}",
    name: "getAccount",
    summary: "An account's counts and data",
    access: "reader",
    responses: { 200: ["The account; one that was never used has counts of 0", accountSchema] },
    handle: ({ params }, { engine }) => engine.reads.account(params.id),
  }),
  route({
    method: "PATCH",
    path: "/v1/accounts/{id}",
    name: "updateAccount",
    summary: "Set an account's data; null removes it",
    access: "admin",
    body: accountEditSchema,
    example: { data: { name: "Alice" } },
    responses: { 200: ["The account as it now is", accountSchema] },
    async handle({ params, body, actor }, { engine }) {
      await engine.writes.one(withFields(body, { op: "updateAccount", account: params.id }), actor);
      return engine.reads.account(params.id);
    },
  }),
];
