import {
  newPostSchema,
  postEditSchema,
  postOptionsSchema,
  postPageOptionsSchema,
} from "../../model/inputs.js";
import { withFields } from "../../model/with-fields.js";
import { noContent, type Route, route } from "../route.js";
import { postPageSchema, postSchema, singlePostSchema } from "../schemas.js";
import { byEitherName, type PostName } from "./post-names.js";

function singlePostRoutes({ path, by, refOf }: PostName): Route[] {
  return [
    {
      method: "GET",
      path,
      name: `getPost${by}`,
      summary: "Read a post",
      access: "reader",
      query: postOptionsSchema,
      responses: { 200: ["The post", singlePostSchema] },
      handle: ({ params, query }, { engine }) => engine.reads.post(refOf(params), query),
    },
    {
      method: "PATCH",
      path,
      name: `editPost${by}`,
      summary: "Edit a post's text or data; null removes one",
      access: "writer",
      body: postEditSchema,
      example: { text: "Hello again" },
      responses: { 200: ["The post as it now is", postSchema] },
      handle: async ({ params, body, actor }, { engine }) =>
        (await engine.writes.one(withFields(body, { op: "editPost", post: refOf(params) }), actor)).json,
    },
    {
      method: "DELETE",
      path,
      name: `deletePost${by}`,
      summary: "Delete a post",
      access: "writer",
      responses: { 204: ["The post is gone"] },
      handle: ({ params, actor }, { engine }) =>
        noContent(engine.writes.one({ op: "deletePost", post: refOf(params) }, actor)),
    },
    {
      method: "GET",
      path: `${path}/replies`,
      name: `replies${by}`,
      summary: "The direct replies to a post",
      access: "reader",
      query: postPageOptionsSchema,
      responses: { 200: ["A page, newest first", postPageSchema] },
      handle: ({ params, query }, { engine }) => engine.reads.replies(refOf(params), query),
    },
  ];
}

export const postRoutes: Route[] = [
  route({
    method: "POST",
    path: "/v1/posts",
    name: "createPost",
    summary: "Create a post",
    access: "writer",
    body: newPostSchema,
    example: { author: "bob", text: "Hello" },
    responses: {
      201: ["The post, which is on disk and in every follower's timeline", postSchema],
      200: ["The post that was already made with this `externalId`", postSchema],
    },
    async handle({ body, actor }, { engine }) {
      const post = { author: actor?.account, ...withFields(body, { op: "post" }) };
      const { changed, json } = await engine.writes.one(post, actor);
      return { status: changed ? 201 : 200, json };
    },
  }),
  ...byEitherName(singlePostRoutes),
];
