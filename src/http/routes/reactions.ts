import { reactionPageOptionsSchema } from "../../model/inputs.js";
import { noContent, type Route } from "../route.js";
import { reactionPageSchema } from "../schemas.js";
import { byEitherName, type PostName } from "./post-names.js";

function changeRoute({ path, by, refOf }: PostName, op: "react" | "unreact", summary: string): Route {
  return {
    method: op === "react" ? "PUT" : "DELETE",
    path: `${path}/reactions/{kind}/{account}`,
    name: op + by,
    summary,
    access: "writer",
    responses: { 204: ["Done, now or before"] },
    handle: ({ params, actor }, { engine }) =>
      noContent(
        engine.writes.one({ op, post: refOf(params), kind: params.kind, account: params.account }, actor),
      ),
  };
}

export const reactionRoutes: Route[] = byEitherName((name) => [
  changeRoute(name, "react", "React to a post"),
  changeRoute(name, "unreact", "Take a reaction back"),
  {
    method: "GET",
    path: `${name.path}/reactions`,
    name: `reactions${name.by}`,
    summary: "Who reacted to a post, and how",
    access: "reader",
    query: reactionPageOptionsSchema,
    responses: { 200: ["A page, the latest first", reactionPageSchema] },
    handle: ({ params, query }, { engine }) => engine.reads.reactions(name.refOf(params), query),
  },
]);
