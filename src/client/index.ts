import type { FeedApi } from "../model/feed-api.js";
import type { WriteResult } from "../model/types.js";
import { path, postPath, query } from "./encode.js";
import { type ClientOptions, createTransport } from "./transport.js";

export { type ErrorCode, FanlineError } from "../model/errors.js";
export type { FeedApi } from "../model/feed-api.js";
export type {
  AccountEdit,
  AccountId,
  NewPost,
  PageOptions,
  PostEdit,
  PostPageOptions,
  PostRef,
  TokenRequest,
  Write,
} from "../model/inputs.js";
export type { Account, Json, Page, Post, WriteResult } from "../model/types.js";
export type { ClientOptions } from "./transport.js";

/** The library's methods, over HTTP. A write that rejects with `unavailable` may still have been applied. */
export function createClient(options: ClientOptions): FeedApi {
  const send = createTransport(options);
  // Each method is async, so that a name which cannot be sent rejects, and does not throw.
  return {
    post: async (post) => send("POST", "v1/posts", post),
    getPost: async (post) => send("GET", postPath(post)),
    editPost: async (post, edit) => send("PATCH", postPath(post), edit),
    deletePost: async (post) => send("DELETE", postPath(post)),

    follow: async (follower, followee) => send("PUT", path`v1/accounts/${follower}/following/${followee}`),
    unfollow: async (follower, followee) =>
      send("DELETE", path`v1/accounts/${follower}/following/${followee}`),
    isFollowing: async (follower, followee) =>
      (await send<{ following: boolean }>("GET", path`v1/accounts/${follower}/following/${followee}`))
        .following,

    batch: async (writes) => (await send<{ results: WriteResult[] }>("POST", "v1/batch", { writes })).results,

    timeline: async (account, page) => send("GET", path`v1/accounts/${account}/timeline` + query(page)),
    posts: async (account, page) => send("GET", path`v1/accounts/${account}/posts` + query(page)),
    followers: async (account, page) => send("GET", path`v1/accounts/${account}/followers` + query(page)),
    following: async (account, page) => send("GET", path`v1/accounts/${account}/following` + query(page)),

    getAccount: async (account) => send("GET", path`v1/accounts/${account}`),
    updateAccount: async (account, edit) => send("PATCH", path`v1/accounts/${account}`, edit),

    createToken: async (request) => (await send<{ token: string }>("POST", "v1/tokens", request)).token,
  };
}
