// The worst that is known for each route. A route that a token may call, and that has no entry here, is an error.

import { ENDPOINTS, type Endpoint } from "../../../src/http/endpoints.js";
import { LIMITS } from "../../../src/model/limits.js";
import { PATH_PARAM } from "../../../src/model/signature.js";
import type { Request, Round } from "../../servers/hammer.js";

/** It follows the next two, and has followers with large profiles, and unread notifications. */
export const WORST = "worst";
/** Its posts are as long as a post can be. */
export const BIG = "big";
/** Its posts are replies at the foot of the longest chain. */
export const TALKER = "talker";
/** It follows very many accounts, and has muted one. */
export const WIDE = "wide";
/** It has many reposts and likes, and long replies. */
export const POPULAR = { author: WORST, externalId: "popular" };
/** The post that `TALKER` replies to. */
export const CHAINED = { author: WORST, externalId: "chained" };
export const LONG: string = "x".repeat(LIMITS.textBytes);

/** What is known only once the data is there. */
export interface Landmarks {
  longAgo: string;
  seenUpTo: string;
  notifications: string[];
  ids: Record<"popular" | "chained", string>;
}

export interface Attack extends Pick<Round, "requests" | "connections" | "manner"> {
  name: string;
  account: string;
}

/** One way to call a route. Its path's parameters have defaults, and `{n}` in one counts the requests. */
interface Way extends Partial<Pick<Attack, "account" | "connections" | "manner">> {
  post?: keyof Landmarks["ids"];
  params?: Record<string, string>;
  query?: string;
  bodies?: unknown[];
  /** Follows each request, for a write whose cost falls on the next read. */
  thenReads?: true;
}

const CONNECTIONS = 64;
const CROWD = 3_000;
/** As many as an account may write at once. */
const WRITES = 120;
const MOST = `limit=${LIMITS.pageItems}`;
const EXTRAS = "include=reactions,authors";
const RARE = "types=video";

/** By the route's name, which is the same whichever way it names a post, and then by a label. */
function waysFor({ longAgo, seenUpTo, notifications }: Landmarks): Record<string, Record<string, Way>> {
  const list = { "": { query: MOST } };
  const relation = (target: string): Record<string, Way> => ({
    "": { account: WIDE, params: { target }, thenReads: true },
  });
  const edits = ["x", "y"].map((letter) => ({ text: LONG.replace("x", letter), data: LONG.slice(2) }));
  const longBatch = Array(30).fill({ op: "post", author: WORST, ...edits[0] });
  const objects = `[${Array(50).fill(`[${Array(10_000).fill('{"a":1}')}]`)}]`;
  return {
    timeline: {
      "": {},
      largest: { query: `${MOST}&${EXTRAS}` },
      unread: { query: MOST, manner: "never reads" },
      "rare type": { query: RARE },
      ranked: { query: `order=ranked&group=stories&${MOST}` },
      "wide reader": { account: WIDE },
    },
    posts: {
      "rare type": { params: { id: BIG }, query: RARE },
      "rare type, hangs up": { params: { id: BIG }, query: RARE, manner: "hangs up" },
      "long chain": { params: { id: TALKER }, query: `${MOST}&${RARE}` },
    },
    createPost: { "": { bodies: [{ ...edits[0], replyTo: CHAINED }] } },
    getPost: { "": { post: "chained", query: EXTRAS } },
    editPost: { "": { bodies: edits } },
    replies: { "": { query: `${MOST}&${EXTRAS}` }, "long chain": { post: "chained", query: RARE } },
    react: { "": { post: "chained", params: { kind: "kind{n}" } } },
    unreact: { "": { post: "chained", params: { kind: "kind{n}" } } },
    reactions: list,
    follow: relation("new{n}"),
    unfollow: relation("new{n}"),
    isFollowing: { "": { account: WIDE, params: { id: WORST, target: BIG } } },
    followers: list,
    following: list,
    requests: list,
    approve: { "": { params: { follower: "asker{n}" } } },
    removeFollower: { "": { params: { follower: "asker{n}" } } },
    mute: relation("fan1{n}"),
    unmute: relation("fan1{n}"),
    isMuting: { "": {} },
    mutes: list,
    block: relation("fan2{n}"),
    unblock: relation("fan2{n}"),
    isBlocking: { "": {} },
    blocks: list,
    getAccount: { "": { params: { id: "vain{n}" } } },
    live: {
      "resumes, hangs up": { query: `cursor=${longAgo}`, connections: 20, manner: "hangs up" },
      "resumes, stays": { query: `cursor=${longAgo}` },
      "wide reader": { account: WIDE, connections: 20, manner: "hangs up" },
    },
    notifications: { ...list, "3,000 connections": { connections: CROWD } },
    markSeen: { "": { bodies: [{ upTo: seenUpTo }], connections: 200 } },
    markRead: { "": { bodies: [{ ids: Array(5).fill(notifications).flat() }], connections: 200 } },
    batch: {
      "4 MB": { bodies: [longBatch] },
      "1,000 writes": { bodies: [Array(LIMITS.writesPerBatch).fill({ op: "post", author: WORST })] },
      "slow to parse": { bodies: [JSON.parse(objects)] },
    },
    // Last, as the others need the post.
    deletePost: { "": {} },
  };
}

function requestsOf({ method, path }: Endpoint, way: Way, account: string, { ids }: Landmarks): Request[] {
  const { post = "popular", query, bodies = [undefined] } = way;
  const id = path.startsWith("/v1/posts") ? ids[post] : account;
  const params: Record<string, string> = { id, externalId: post, account, ...way.params };
  const url = path.replace(PATH_PARAM, (_, name) => params[name] ?? BIG) + (query ? `?${query}` : "");
  const texts = bodies.map((body) => JSON.stringify(body));
  return Array.from({ length: url.includes("{n}") ? WRITES : texts.length }, (_, at) => [
    { method, path: url.replace("{n}", String(at)), body: texts[at % texts.length] },
    ...(way.thenReads ? [{ method: "GET", path: `/v1/accounts/${account}/timeline` }] : []),
  ]).flat();
}

/** In the order that they run. The routes that refuse every token are tried together. */
export function attacks(landmarks: Landmarks): Attack[] {
  const ways = waysFor(landmarks);
  const nameOf = ({ name }: Endpoint): string => name.replace(/ByExternalId$/, "");
  const attack = (name: string, routes: Endpoint[], way: Way): Attack => {
    const { account = WORST, connections = CONNECTIONS, manner = "reads" } = way;
    const requests = routes.flatMap((route) => requestsOf(route, way, account, landmarks));
    return { name, account, connections, manner, requests };
  };
  const forbidden = ENDPOINTS.filter(({ access }) => access === "admin");
  const open = ENDPOINTS.filter((route) => !forbidden.includes(route));
  const unknown = open.find((route) => !ways[nameOf(route)]);
  if (unknown) throw new Error(`The benchmark has no worst way to call ${unknown.name}`);
  return [
    attack("the admin's routes", forbidden, {}),
    ...Object.entries(ways).flatMap(([name, byLabel]) => {
      const routes = open.filter((route) => nameOf(route) === name);
      return Object.entries(byLabel).map(([label, way]) =>
        attack(label ? `${name}, ${label}` : name, routes, way),
      );
    }),
  ];
}
