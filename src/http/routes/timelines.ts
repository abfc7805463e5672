import { z } from "zod";
import { FanlineError } from "../../model/errors.js";
import { postPageOptionsSchema } from "../../model/inputs.js";
import { timelineOptionsSchema } from "../../model/timeline.js";
import { type Route, route } from "../route.js";
import { explanationSchema, postPageSchema } from "../schemas.js";
import { scoreSchema, timelinePageSchema } from "../timeline-schemas.js";
import type { Query } from "../url.js";

const explainQuerySchema = z.object({
  post: z.string().optional().describe("The post's id."),
  author: z.string().optional().describe("With `externalId`, in place of `post`."),
  externalId: z.string().optional(),
});

function postIn({ post, author, externalId }: Query = {}): unknown {
  if (post !== undefined && author === undefined && externalId === undefined) return post;
  if (post === undefined && author !== undefined && externalId !== undefined) return { author, externalId };
  throw new FanlineError("invalid_input", "Name the post with ?post=<id>, or with ?author=…&externalId=…");
}

export const timelineRoutes: Route[] = [
  route({
    method: "GET",
    path: "/v1/accounts/{id}/timeline",
    name: "timeline",
    summary: "An account's own posts and those of the accounts it follows",
    access: "owner",
    query: timelineOptionsSchema,
    responses: { 200: ["A page, newest first unless it is ranked", timelinePageSchema] },
    handle: ({ params, query }, { engine }) => engine.reads.timeline(params.id, query),
  }),
  route({
    method: "GET",
    path: "/v1/accounts/{id}/timeline/explain",
    name: "explain",
    summary: "Why a post is or is not in an account's timeline",
    access: "admin",
    query: explainQuerySchema,
    responses: {
      200: [
        "The reason, and how the post gets there",
        explanationSchema.extend({ score: scoreSchema.optional() }),
      ],
    },
    handle: async ({ params, query }, { engine }) =>
      JSON.stringify(await engine.reads.explain(params.id, postIn(query))),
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
