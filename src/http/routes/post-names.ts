import type { Route } from "../route.js";

/** One of the two ways in which a path names a post. */
export interface PostName {
  path: string;
  /** Ends the `operationId`. */
  by: string;
  refOf(params: Record<string, string>): unknown;
}

const POST_NAMES: PostName[] = [
  { path: "/v1/posts/{id}", by: "", refOf: ({ id }) => id },
  {
    path: "/v1/accounts/{id}/posts/{externalId}",
    by: "ByExternalId",
    refOf: ({ id, externalId }) => ({ author: id, externalId }),
  },
];

/** Whatever can be done to a post by its id can be done by the application's id. */
export function byEitherName(routesFor: (name: PostName) => Route[]): Route[] {
  return POST_NAMES.flatMap(routesFor);
}
