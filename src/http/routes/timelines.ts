import { postPageOptionsSchema } from "../../model/inputs.js";
import { type Route, route } from "../route.js";
import { postPageSchema } from "../schemas.js";

export const timelineRoutes: Route[] = [
  route({
    method: "GET",
    path: "/v1/accounts/{id}/timeline",
    name: "timeline",
    summary: "An account's own posts and those of the accounts it follows",
    access: "owner",
    query: postPageOptionsSchema,
    responses: { 200: ["A page, newest first", postPageSchema] },
    handle: ({ params, query }, { engine }) => engine.reads.timeline(params.id, query),
  }),
  route({
    method: "GET",
    path: "/v1/accounts/{id}/posts",
    name: "posts",
    summary: "The posts that an account carries",
    access: "reader",
    query: postPageOptionsSchema,
    responses: { 200: ["A page, newest first", postPageSchema] },
    handle: ({ params, query }, { engine }) => engine.reads.posts(params.id, query),
  }),
];
