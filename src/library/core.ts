import type { Engine } from "../engine/engine.js";
import type { Outcome } from "../engine/features/posts/rows.js";
import type { CoreApi } from "../model/feed-api.js";
import type { Write } from "../model/inputs.js";
import type { Post, WriteResult } from "../model/types.js";
import type { EncodedJson } from "../model/utf8.js";
import { withFields } from "../model/with-fields.js";
import type { Settings } from "../settings/definitions.js";

function toResult({ json, ...outcome }: Outcome): WriteResult {
  return json === undefined ? outcome : { ...outcome, post: JSON.parse(json) as Post };
}

async function parsed<Result>(answer: Promise<string | EncodedJson>): Promise<Result> {
  return JSON.parse(String(await answer));
}

/** Answers are parsed afresh, so they are the caller's to change: nothing is shared with the caches. */
export function coreMethods(engine: Engine, settings: Settings): CoreApi {
  const write = async (one: object): Promise<WriteResult> => toResult(await engine.writes.one(one));
  const done = async (one: Write): Promise<void> => void (await write(one));
  return {
    post: async (post) => (await write(withFields(post, { op: "post" }, "post"))).post as Post,
    getPost: async (post, options) => parsed(engine.reads.post(post, options)),
    editPost: async (post, edit) =>
      (await write(withFields(edit, { op: "editPost", post }, "edit"))).post as Post,
    deletePost: (post) => done({ op: "deletePost", post }),

    follow: async (follower, followee, options) => ({
      pending:
        (await write(withFields(options ?? {}, { op: "follow", follower, followee }, "options"))).pending ??
        false,
    }),
    unfollow: (follower, followee) => done({ op: "unfollow", follower, followee }),
    isFollowing: async (...given) => (await engine.reads.followState(...given)).following,
    getFollow: async (...given) => engine.reads.followState(...given),
    approve: (account, follower) => done({ op: "approve", account, follower }),
    removeFollower: (account, follower) => done({ op: "removeFollower", account, follower }),
    mute: (account, target) => done({ op: "mute", account, target }),
    unmute: (account, target) => done({ op: "unmute", account, target }),
    isMuting: async (...given) => engine.reads.shuns("mutes", ...given),
    block: (account, target) => done({ op: "block", account, target }),
    unblock: (account, target) => done({ op: "unblock", account, target }),
    isBlocking: async (...given) => engine.reads.shuns("blocks", ...given),
    react: (post, kind, account) => done({ op: "react", post, kind, account }),
    unreact: (post, kind, account) => done({ op: "unreact", post, kind, account }),
    batch: async (writes) => (await engine.writes.batch(writes)).map(toResult),

    timeline: async (account, options) => parsed(engine.reads.timeline(account, options)),
    explain: async (account, post) => engine.reads.explain(account, post),
    posts: async (account, options) => parsed(engine.reads.posts(account, options)),
    replies: async (post, options) => parsed(engine.reads.replies(post, options)),
    reactions: async (post, options) => parsed(engine.reads.reactions(post, options)),
    followers: async (account, options) => parsed(engine.reads.accounts(account, "followers", options)),
    following: async (account, options) => parsed(engine.reads.accounts(account, "following", options)),
    requests: async (account, options) => parsed(engine.reads.accounts(account, "requests", options)),
    mutes: async (account, options) => parsed(engine.reads.accounts(account, "mutes", options)),
    blocks: async (account, options) => parsed(engine.reads.accounts(account, "blocks", options)),

    getAccount: async (account, options) => parsed(engine.reads.account(account, options)),
    async updateAccount(account, edit) {
      await write(withFields(edit, { op: "updateAccount", account }, "edit"));
      return parsed(engine.reads.account(account, { unrestricted: true }));
    },
    erase: (account) => done({ op: "erase", account }),

    async createToken(request) {
      const { loadCredentials } = await import("../auth/credentials.js");
      return (await loadCredentials(settings)).signToken(request);
    },
  };
}
