import { z } from "zod";
import type { AccountList } from "../../engine/lookups/account-lists.js";
import { pageOptionsSchema } from "../../model/inputs.js";
import { noContent, type Route, route } from "../route.js";
import { accountPageSchema } from "../schemas.js";

const FOLLOW_PATH = "/v1/accounts/{id}/following/{target}";

function changeRoute(method: "PUT" | "DELETE", op: "follow" | "unfollow", summary: string): Route {
  return route({
    method,
    path: FOLLOW_PATH,
    name: op,
    summary,
    access: "writer",
    responses: { 204: ["Done, now or before"] },
    handle: ({ params, actor }, { engine }) =>
      noContent(engine.writes.one({ op, follower: params.id, followee: params.target }, actor)),
  });
}

function listRoute(direction: AccountList, summary: string): Route {
  return route({
    method: "GET",
    path: `/v1/accounts/{id}/${direction}`,
    name: direction,
    summary,
    access: "reader",
    query: pageOptionsSchema,
    responses: { 200: ["A page, the latest follow first", accountPageSchema] },
    handle: ({ params, query }, { engine }) => engine.reads.accounts(params.id, direction, query),
  });
}

export const followRoutes: Route[] = [
  changeRoute("PUT", "follow", "Follow an account"),
  changeRoute("DELETE", "unfollow", "Stop following an account"),
  route({
    method: "GET",
    path: FOLLOW_PATH,
    name: "isFollowing",
    summary: "Whether one account follows another",
    access: "reader",
    responses: { 200: ["Whether it does", z.object({ following: z.boolean() })] },
    handle: async ({ params }, { engine }) =>
      JSON.stringify(await engine.reads.followState(params.id, params.target)),
  }),
  listRoute("followers", "An account's followers"),
  listRoute("following", "The accounts that an account follows"),
];
