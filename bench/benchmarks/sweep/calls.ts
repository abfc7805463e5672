// Every call that a user can make. The types fail the build if a method is added and not listed.
import assert from "node:assert/strict";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { OperatorApi } from "../../../src/engine/api.js";
import type { Fanline, FeedApi, PostRef } from "../../../src/index.js";
import { DOOMED, HUGE, THREAD } from "./fixture.js";

type Api = FeedApi & OperatorApi;

/** Each turn has accounts and posts of its own, so that a write is never a repeat. */
export type Call<Subject> = (subject: Subject, turn: number) => Promise<unknown>;

/** Calls whose job is as large as the database, a timeline, or the huge account's follows. The rest should not grow. */
export const WHOLE_JOBS = /^(export|timeline, rare type|timeline, huge|live, huge)$/;

const user = (turn: number): string => `user${10 + turn}`;
const guest = (turn: number): string => `guest${turn}`;
const own = (turn: number): PostRef => ({ author: HUGE, externalId: `own${turn}` });

async function openStream(api: Api, account: string): Promise<void> {
  const stream = api.live(account);
  assert.equal((await stream.next()).value?.type, "ready");
  await stream.return();
}

/** In the order that they run: some undo what an earlier one did. */
export const SHARED_CALLS = {
  timeline: (api, turn) => api.timeline(user(turn)),
  "timeline, huge": (api) => api.timeline(HUGE),
  "timeline, ranked": (api, turn) => api.timeline(user(turn), { order: "ranked" }),
  "timeline, stories": (api, turn) => api.timeline(user(turn), { group: "stories" }),
  "timeline, extras": (api, turn) => api.timeline(user(turn), { include: ["reactions", "authors"] }),
  "timeline, rare type": (api, turn) => api.timeline(user(turn), { types: ["rare"] }),
  explain: (api, turn) => api.explain(user(turn), THREAD),
  live: (api, turn) => openStream(api, user(turn)),
  "live, huge": (api) => openStream(api, HUGE),
  getPost: (api, turn) => api.getPost(THREAD, { viewer: user(turn), include: ["reactions"] }),
  posts: (api, turn) => api.posts(HUGE, { viewer: user(turn) }),
  replies: (api, turn) => api.replies(THREAD, { viewer: user(turn) }),
  reactions: (api, turn) => api.reactions(THREAD, { viewer: user(turn) }),
  followers: (api, turn) => api.followers(HUGE, { viewer: user(turn) }),
  following: (api, turn) => api.following(HUGE, { viewer: user(turn) }),
  requests: (api) => api.requests(HUGE),
  mutes: (api) => api.mutes(HUGE),
  blocks: (api) => api.blocks(HUGE),
  isMuting: (api, turn) => api.isMuting(HUGE, user(turn)),
  isBlocking: (api, turn) => api.isBlocking(HUGE, user(turn)),
  getAccount: (api) => api.getAccount(HUGE),
  isFollowing: (api, turn) => api.isFollowing(HUGE, user(turn)),
  getFollow: (api, turn) => api.getFollow(HUGE, user(turn)),
  post: (api, turn) => api.post({ author: HUGE, externalId: `own${turn}`, text: "Hello" }),
  "post, reply": (api, turn) => api.post({ author: user(turn), replyTo: THREAD, text: "Hello" }),
  "post, repost": (api, turn) => api.post({ author: user(turn), repostOf: THREAD }),
  editPost: (api, turn) => api.editPost(THREAD, { text: `Edit ${turn}` }),
  deletePost: (api, turn) => api.deletePost(own(turn)),
  follow: (api, turn) => api.follow(guest(turn), HUGE),
  unfollow: (api, turn) => api.unfollow(guest(turn), HUGE),
  "follow, by the huge": (api, turn) => api.follow(HUGE, guest(turn)),
  approve: (api, turn) => api.approve(HUGE, `asker${turn}`),
  removeFollower: (api, turn) => api.removeFollower(HUGE, `asker${turn}`),
  mute: (api, turn) => api.mute(HUGE, guest(turn)),
  unmute: (api, turn) => api.unmute(HUGE, guest(turn)),
  block: (api, turn) => api.block(HUGE, guest(turn)),
  unblock: (api, turn) => api.unblock(HUGE, guest(turn)),
  react: (api, turn) => api.react(THREAD, "like", guest(turn)),
  unreact: (api, turn) => api.unreact(THREAD, "like", guest(turn)),
  batch: (api, turn) => api.batch(Array(100).fill({ op: "post", author: user(turn), text: "Hello" })),
  updateAccount: (api, turn) => api.updateAccount(HUGE, { private: turn % 2 === 0, data: { turn } }),
  notifications: (api) => api.notifications(HUGE),
  markSeen: async (api) => api.markSeen(HUGE, (await api.notifications(HUGE)).newer),
  markRead: async (api) =>
    api.markRead(
      HUGE,
      (await api.notifications(HUGE)).items.map(({ id }) => id),
    ),
  createToken: (api) => api.createToken({ account: HUGE }),
  status: (api) => api.status(),
  pin: (api, turn) => api.pin(HUGE, turn % 2 ? "pull" : "push"),
  unpin: (api) => api.unpin(HUGE),
  setThreshold: (api, turn) => api.setThreshold(50 + turn),
  resetThreshold: (api) => api.resetThreshold(),
  setDefaultPrivate: (api) => api.setDefaultPrivate(false),
  warm: (api, turn) => api.warm(user(40 + turn)),
  verify: (api) => api.verify({ sample: 20 }),
  deadLetters: (api) => api.deadLetters(),
  replayDeadLetters: (api) => api.replayDeadLetters(),
  erase: (api, turn) => api.erase(user(20 + turn)),
} satisfies Record<keyof Api, Call<Api>> & Record<string, Call<Api>>;

/** These can be done only once. */
export const LAST_CALLS: Record<string, Call<Api>> = {
  "deletePost, the thread": (api) => api.deletePost(THREAD),
  "erase, huge": (api) => api.erase(DOOMED),
};

export function libraryCalls(
  folder: string,
): Record<Exclude<keyof Fanline, keyof Api | "close">, Call<Fanline>> {
  return {
    import: (feeds, turn) =>
      feeds.import("follows", Readable.from([Buffer.from(`follower,followee\nnew${turn},${HUGE}\n`)])),
    export: (feeds) => feeds.export(join(folder, "export.jsonl")),
    subscribe: async (feeds, turn) => (await feeds.subscribe(`subscriber${turn}`, async () => {})).close(),
    unsubscribe: (feeds, turn) => feeds.unsubscribe(`subscriber${turn}`),
    stats: (feeds) => feeds.stats(),
    readiness: (feeds) => feeds.readiness(),
  };
}

/** The routes that the client has no method for. */
export const OTHER_ROUTES = ["/healthz", "/readyz", "/metrics", "/openapi.json", "/docs", "/"];

/** `serve` and `worker` are timed as they start. `demo`, `simulate` and `plan` never open a user's database. */
export function commandLines(folder: string, url: string, post: string): Record<string, string[]> {
  const lines = [
    ["--help"],
    ["migrate"],
    ["import", "follows", join(folder, "follows.csv")],
    ["export", join(folder, "export.jsonl")],
    ["timeline", user(0)],
    ["token", HUGE],
    ["status", "--url", url],
    ["explain", user(0), post, "--url", url],
    ["verify", "--sample", "20", "--url", url],
    ["warm", user(0), "--url", url],
    ["pin", HUGE, "pull"],
    ["unpin", HUGE],
    ["threshold", "reset"],
    ["dead-letters"],
  ];
  return {
    ...Object.fromEntries(lines.map((line) => [line[0], line])),
    "dead-letters replay": ["dead-letters", "replay"],
  };
}
