import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createClient } from "../../src/client/index.js";
import { startServer, type TestServer } from "../http/support.js";
import { feedsOf } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { ids, openLibrary, setPrivate, texts } from "./support.js";

const NAMES_BOTH = { code: "forbidden", message: expect.stringMatching(/viewer.*unrestricted/) };

let server: TestServer;
let [open, secret, hiddenReply] = ["", "", ""];
const apis = {
  library: () => feedsOf(server.engine),
  client: () => createClient({ url: server.url, token: server.adminKey }),
};

beforeAll(async () => {
  server = await startServer();
  const feeds = apis.library();
  await feeds.batch([setPrivate("club"), setPrivate("mina")]);
  for (const followee of ["club", "sol"]) await feeds.follow("mina", followee);
  open = (await feeds.post({ author: "sol", text: "open" })).id;
  secret = (await feeds.post({ author: "sol", text: "secret", feeds: ["club"] })).id;
  hiddenReply = (await feeds.post({ author: "mina", text: "aside", replyTo: open })).id;
});
afterAll(() => server.stop());

describe.each(Object.entries(apis))("through the %s", (_, connect) => {
  const closedReads = (options?: object) => {
    const feeds = connect();
    return [
      ...(["posts", "followers", "following", "getAccount"] as const).map((read) =>
        feeds[read]("club", options),
      ),
      ...(["getPost", "replies", "reactions"] as const).map((read) => feeds[read](secret, options)),
    ].map((reading) => reading.catch((error) => error));
  };

  it.each([undefined, { viewer: undefined }, { unrestricted: false }])(
    "a read with %j shows what a visitor may see, and refuses what is closed",
    async (options) => {
      const feeds = connect();
      expect(texts(await feeds.posts("sol", options))).toEqual(["open"]);
      expect(texts(await feeds.replies(open, options))).toEqual([]);
      expect((await feeds.followers("sol", options)).items).toEqual([{ id: "mina", private: true }]);
      expect(await Promise.all(closedReads(options))).toMatchObject(Array(7).fill(NAMES_BOTH));
      await expect(feeds.getPost("12345", options)).rejects.toMatchObject({ code: "not_found" });
    },
  );

  it("a viewer of null is a visitor, to whom what is closed is empty or missing", async () => {
    expect(await Promise.all(closedReads({ viewer: null }))).toMatchObject([
      ...Array(3).fill({ items: [] }),
      { id: "club", private: true },
      ...Array(3).fill({ code: "not_found" }),
    ]);
    const post = await connect().getPost(open, { viewer: null, include: ["reactions"] });
    expect(post).not.toHaveProperty("viewerReactions");
  });

  it("unrestricted shows everything, and does not go with a viewer", async () => {
    const [feeds, unrestricted] = [connect(), true];
    expect(texts(await feeds.posts("club", { unrestricted }))).toEqual(["secret"]);
    expect(ids(await feeds.replies(open, { unrestricted }))).toEqual([hiddenReply]);
    expect(await feeds.getAccount("club", { unrestricted })).toMatchObject({ followerCount: 1 });
    expect(await feeds.updateAccount("club", { data: 1 })).toMatchObject({ data: 1 });
    for (const viewer of ["eve", null])
      await expect(feeds.posts("club", { viewer, unrestricted })).rejects.toMatchObject({ status: 400 });
  });

  it("timelines, own lists and questions need no viewer, and are not a visitor's", async () => {
    const feeds = connect();
    expect(texts(await feeds.timeline("mina"))).toEqual(["aside", "secret", "open"]);
    expect((await feeds.requests("club")).items).toEqual([]);
    expect(await feeds.isFollowing("mina", "club")).toBe(true);
    for (const read of ["timeline", "requests", "mutes"] as const)
      await expect(feeds[read]("mina", { viewer: null })).rejects.toMatchObject({ code: "forbidden" });
  });

  it("a stranger is not told whom a private account follows", async () => {
    const feeds = connect();
    for (const viewer of ["eve", null])
      await expect(feeds.isFollowing("mina", "sol", { viewer })).rejects.toMatchObject({ code: "not_found" });
    expect(await feeds.isFollowing("mina", "sol", { viewer: "sol" })).toBe(true);
    expect(await feeds.isFollowing("sol", "mina", { viewer: "eve" })).toBe(false);
  });
});

it("a token can read neither unrestricted nor as a visitor, on any route", async () => {
  const as = server.sign({ account: "eve" });
  for (const path of ["club", "club/posts", "club/followers", "eve/timeline", "mina/following/club"])
    for (const query of ["unrestricted=true", "viewer="])
      expect((await server.send(`GET /v1/accounts/${path}?${query}`, { as })).status).toBe(403);
  expect((await server.send(`GET /v1/posts/${secret}`, { as })).status).toBe(404);
});

it("a token that undoes nothing stores nothing", async () => {
  const eve = createClient({ url: server.url, token: server.sign({ account: "eve", scope: "write" }) });
  await eve.post({ author: "eve" });
  const before = await server.contents();
  for (const undo of ["unmute", "unblock", "unfollow", "removeFollower"] as const)
    await eve[undo]("eve", undo);
  await eve.unreact(open, "any words", "eve");
  await expect(eve.deletePost({ author: "eve", externalId: "any words" })).rejects.toMatchObject({
    status: 404,
  });
  expect(await server.contents()).toEqual(before);
});

it("every method refuses an option that it does not know", async () => {
  const feeds = await openLibrary(SQLITE);
  const post = await feeds.post({ author: "a", text: "kept" });
  const given = {
    ...{
      post: [{ author: "a" }],
      editPost: [post, { text: "x" }],
      batch: [[]],
      createToken: [{ account: "a" }],
    },
    ...{ react: [post, "like", "a"], unreact: [post, "like", "a"], explain: ["a", post], pin: ["a", "pull"] },
    ...{ updateAccount: ["a", { data: 1 }], markSeen: ["a", "1"], markRead: ["a", []], setThreshold: [1] },
    ...{ setDefaultPrivate: [true], replayDeadLetters: [[]], subscribe: ["a", () => {}] },
    ...{ import: ["follows", "none.csv"], export: ["/nowhere/all.jsonl"] },
  };
  const argumentsOf = (name: string): unknown[] => {
    if (name in given) return given[name];
    if (/^(getPost|deletePost|replies|reactions)$/.test(name)) return [post];
    if (/^(status|resetThreshold|deadLetters|verify|stats|readiness)$/.test(name)) return [];
    return /^(is|getFollow|approve|remove|(un)?(follow|mute|block)$)/.test(name) ? ["a", "b"] : ["a"];
  };
  for (const api of [feeds, apis.client()]) {
    for (const name of Object.keys(api).filter((method) => method !== "close")) {
      const answer = api[name](...argumentsOf(name), { colour: "red" });
      await expect(name === "live" ? answer.next() : answer, name).rejects.toMatchObject({
        code: "invalid_input",
        message: expect.stringContaining("colour"),
      });
    }
  }
  expect(() => createClient({ url: server.url, token: "t", colour: "red" })).toThrow(/colour/);
  await Promise.all([post.id].map(feeds.deletePost));
});

it.each(Object.entries(apis))(
  "the %s says what can be edited, and what pin is for",
  async (name, connect) => {
    await expect(connect().editPost(open, { colour: "red" })).rejects.toThrow(/"colour".*text or data/);
    const operator = name === "client" ? apis.client() : await openLibrary(SQLITE);
    await expect(operator.pin("sol", open)).rejects.toThrow(/delivered.*does not pin a post/);
  },
);
