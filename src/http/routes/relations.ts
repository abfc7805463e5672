import { z } from "zod";
import type { ShunList } from "../../engine/core/reads/accounts.js";
import type { AccountList } from "../../engine/features/relations/account-lists.js";
import {
  followOptionsSchema,
  pageOptionsSchema,
  viewerOptionsSchema,
  type Write,
} from "../../model/inputs.js";
import { type Access, noContent, type Route, route } from "../route.js";
import { accountPageSchema, followStateSchema, pendingSchema, shunnedPageSchema } from "../schemas.js";

const FOLLOWING = "/v1/accounts/{id}/following/{target}";
const FOLLOWER = "/v1/accounts/{id}/followers/{follower}";
const MUTE = "/v1/accounts/{id}/mutes/{target}";
const BLOCK = "/v1/accounts/{id}/blocks/{target}";

/** The path's other parameter has the name of the write's other field, except in an unfollow. */
function changeRoute(method: "PUT" | "DELETE", path: string, op: Write["op"], summary: string): Route {
  return {
    method,
    path,
    name: op,
    summary,
    access: "writer",
    responses: { 204: ["Done, now or before"] },
    handle({ params: { id, ...other }, actor }, { engine }) {
      const fields = op === "unfollow" ? { follower: id, followee: other.target } : { account: id, ...other };
      return noContent(engine.writes.one({ op, ...fields }, actor));
    },
  };
}

function listRoute(list: AccountList, access: Access, summary: string): Route {
  return route({
    method: "GET",
    path: `/v1/accounts/{id}/${list}`,
    name: list,
    summary,
    access,
    query: pageOptionsSchema,
    responses: {
      200: [
        "A page, the latest first",
        list === "mutes" || list === "blocks" ? shunnedPageSchema : accountPageSchema,
      ],
    },
    handle: ({ params, query }, { engine }) => engine.reads.accounts(params.id, list, query),
  });
}

function shunRoute(list: ShunList, name: string, field: string): Route {
  return route({
    method: "GET",
    path: list === "mutes" ? MUTE : BLOCK,
    name,
    summary: `Whether one account is ${field} another`,
    access: "owner",
    query: viewerOptionsSchema,
    responses: { 200: ["Whether it is", z.object({ [field]: z.boolean() })] },
    handle: async ({ params, query }, { engine }) =>
      JSON.stringify({ [field]: await engine.reads.shuns(list, params.id, params.target, query) }),
  });
}

export const followRoutes: Route[] = [
  route({
    method: "PUT",
    path: FOLLOWING,
    name: "follow",
    summary: "Follow an account",
    access: "writer",
    query: followOptionsSchema,
    responses: {
      204: ["It follows, now or from before"],
      202: ["The account is private, and has yet to approve", pendingSchema],
    },
    async handle({ params, query, actor }, { engine }) {
      const write = { ...query, op: "follow", follower: params.id, followee: params.target };
      const { pending } = await engine.writes.one(write, actor);
      return pending ? { status: 202, json: '{"pending":true}' } : undefined;
    },
  }),
  changeRoute("DELETE", FOLLOWING, "unfollow", "Stop following an account, or withdraw a request"),
  route({
    method: "GET",
    path: FOLLOWING,
    name: "isFollowing",
    summary: "Whether one account follows another",
    access: "reader",
    query: viewerOptionsSchema,
    responses: { 200: ["Whether it does", followStateSchema] },
    handle: async ({ params, query }, { engine }) =>
      JSON.stringify(await engine.reads.followState(params.id, params.target, query)),
  }),
  listRoute("followers", "reader", "An account's followers"),
  listRoute("following", "reader", "The accounts that an account follows"),
  listRoute("requests", "owner", "The accounts that are waiting for approval"),
  changeRoute("PUT", FOLLOWER, "approve", "Approve a request to follow"),
  changeRoute("DELETE", FOLLOWER, "removeFollower", "Reject a request, or remove a follower"),
];

export const muteAndBlockRoutes: Route[] = [
  changeRoute("PUT", MUTE, "mute", "Leave an account out of one's timeline"),
  changeRoute("DELETE", MUTE, "unmute", "End a mute"),
  shunRoute("mutes", "isMuting", "muting"),
  listRoute("mutes", "owner", "The accounts that an account has muted"),
  changeRoute("PUT", BLOCK, "block", "End follows both ways, and hide each account from the other"),
  changeRoute("DELETE", BLOCK, "unblock", "End a block; the follows do not come back"),
  shunRoute("blocks", "isBlocking", "blocking"),
  listRoute("blocks", "owner", "The accounts that an account has blocked"),
];
