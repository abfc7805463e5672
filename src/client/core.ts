import type { CoreApi } from "../model/feed-api.js";
import type { AccountId, PageOptions, PostRef, ViewerOptions } from "../model/inputs.js";
import type { FollowState, WriteResult } from "../model/types.js";
import { path, postPath, postQuery, query } from "./encode.js";
import type { Send } from "./transport.js";

function accountPath(account: AccountId, ...below: AccountId[]): string {
  return below.reduce<string>((start, name) => start + path`/${name}`, path`v1/accounts/${account}`);
}

function reactionPath(post: PostRef, kind: string, account: AccountId): string {
  return postPath(post) + path`/reactions/${kind}/${account}`;
}

/** Each method is async, so that a name which cannot be sent rejects, and does not throw. */
export function coreMethods(send: Send): CoreApi {
  const list =
    (name: string) =>
    async <Page>(account: AccountId, options?: PageOptions): Promise<Page> =>
      send("GET", accountPath(account, name) + query(options));
  const change =
    (method: "PUT" | "DELETE", name: string) =>
    async (account: AccountId, other: AccountId): Promise<void> =>
      send(method, accountPath(account, name, other));
  const lookUp =
    <State>(name: string) =>
    async (account: AccountId, other: AccountId, options?: ViewerOptions): Promise<State> =>
      send("GET", accountPath(account, name, other) + query(options));
  const getFollow = lookUp<FollowState>("following");
  return {
    post: async (post) => send("POST", "v1/posts", post),
    getPost: async (post, options) => send("GET", postPath(post) + query(options)),
    editPost: async (post, edit) => send("PATCH", postPath(post), edit),
    deletePost: async (post) => send("DELETE", postPath(post)),

    follow: async (follower, followee, options) =>
      (await send<{ pending: true } | undefined>(
        "PUT",
        accountPath(follower, "following", followee) + query(options),
      )) ?? { pending: false },
    unfollow: change("DELETE", "following"),
    isFollowing: async (...given) => (await getFollow(...given)).following,
    getFollow,
    approve: change("PUT", "followers"),
    removeFollower: change("DELETE", "followers"),
    mute: change("PUT", "mutes"),
    unmute: change("DELETE", "mutes"),
    isMuting: async (...given) => (await lookUp<{ muting: boolean }>("mutes")(...given)).muting,
    block: change("PUT", "blocks"),
    unblock: change("DELETE", "blocks"),
    isBlocking: async (...given) => (await lookUp<{ blocking: boolean }>("blocks")(...given)).blocking,
    react: async (post, kind, account) => send("PUT", reactionPath(post, kind, account)),
    unreact: async (post, kind, account) => send("DELETE", reactionPath(post, kind, account)),
    batch: async (writes) => (await send<{ results: WriteResult[] }>("POST", "v1/batch", { writes })).results,

    timeline: list("timeline"),
    explain: async (account, post) =>
      send("GET", accountPath(account, "timeline", "explain") + postQuery(post)),
    posts: list("posts"),
    replies: async (post, options) => send("GET", `${postPath(post)}/replies${query(options)}`),
    reactions: async (post, options) => send("GET", `${postPath(post)}/reactions${query(options)}`),
    followers: list("followers"),
    following: list("following"),
    requests: list("requests"),
    mutes: list("mutes"),
    blocks: list("blocks"),

    getAccount: async (account, options) => send("GET", accountPath(account) + query(options)),
    updateAccount: async (account, edit) => send("PATCH", accountPath(account), edit),
    erase: async (account) => send("DELETE", accountPath(account)),

    createToken: async (request) => (await send<{ token: string }>("POST", "v1/tokens", request)).token,
  };
}
