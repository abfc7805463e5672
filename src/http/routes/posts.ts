import { newPostSchema, postEditSchema } from "../../model/inputs.js";
import { withFields } from "../body.js";
import { noContent, type Route, route } from "../route.js";
import { postSchema } from "../schemas.js";

/** Reading, editing and deleting are the same by either of a post's names. */
function singlePostRoutes(
  path: string,
  by: string,
  refOf: (params: Record<string, string>) => unknown,
): Route[] {
  return [
    {
      method: "GET",
      path,
      name: `getPost${by}`,
      summary: "Read a post",
      access: "reader",
      responses: { 200: ["The post", postSchema] },
      handle: ({ params }, { engine }) => engine.reads.post(refOf(params)),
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
      const { changed, json } = await engine.writes.one(withFields(body, { op: "post" }), actor);
      return { status: changed ? 201 : 200, json };
    },
  }),
  ...singlePostRoutes("/v1/posts/{id}", "", ({ id }) => id),
  ...singlePostRoutes("/v1/accounts/{id}/posts/{externalId}", "ByExternalId", ({ id, externalId }) => ({
    author: id,
    externalId,
  })),
];
