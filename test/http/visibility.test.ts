import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createClient } from "../../src/client/index.js";
import { ENDPOINTS } from "../../src/http/endpoints.js";
import { startServer, type TestServer } from "./support.js";

// "open" is a public account, "closed" a private one, and "club" a private feed. "echo" follows all three.
const AUTHORS = ["open", "closed"];
const FOLLOWERS = ["follower", "muter", "echo"];
const UNBLOCKED = [...AUTHORS, ...FOLLOWERS, "member", "stranger", "pending", "loner"];
const CALLERS = [...UNBLOCKED, "blocker", "blocked"];

const named = (author, externalId) => ({ author, externalId });

/** By externalId: the post, and who may see it. */
const POSTS = {
  public: [{ author: "open" }, UNBLOCKED],
  followers: [{ author: "open", visibility: "followers" }, ["open", ...FOLLOWERS]],
  feeds: [{ author: "open", feeds: ["club"] }, ["open", "member", "echo"]],
  private: [{ author: "closed" }, ["closed", ...FOLLOWERS]],
  answer: [{ author: "echo", replyTo: named("open", "public") }, UNBLOCKED],
  whisper: [{ author: "closed", replyTo: named("open", "public") }, ["closed", ...FOLLOWERS]],
  reply: [{ author: "echo", replyTo: named("open", "followers") }, ["open", ...FOLLOWERS]],
  quote: [{ author: "echo", repostOf: named("closed", "private") }, ["closed", ...FOLLOWERS]],
  shared: [{ author: "echo", repostOf: named("open", "feeds") }, ["open", "member", "echo"]],
  deleted: [{ author: "open" }, []],
  erased: [{ author: "leaver" }, []],
};

/** Who may see each account's data. */
const PROFILES = {
  open: UNBLOCKED,
  closed: ["closed", ...FOLLOWERS],
  club: ["member", "echo"],
  leaver: [],
};

const lineOf = ({ method, path }) => `${method} ${path}`;
const namesPost = ({ path }) => /posts\/\{/.test(path);
const ids = {};
let server: TestServer;
/** A cursor from before the first post. */
let start: string;

beforeAll(async () => {
  server = await startServer({ tokenWritesPerMinute: 100_000, tokenWorkPerSecond: "10s" });
  const api = createClient({ url: server.url, token: server.adminKey });
  for (const account of Object.keys(PROFILES)) {
    await api.updateAccount(account, { private: /^cl/.test(account), data: `<${account} profile>` });
  }
  for (const author of AUTHORS) {
    for (const follower of [...FOLLOWERS, "blocker", "blocked"]) await api.follow(follower, author);
    await api.mute("muter", author);
    await api.block("blocker", author);
    await api.block(author, "blocked");
  }
  for (const member of ["member", "echo"]) await api.follow(member, "club");
  for (const account of ["closed", "club"]) await api.follow("pending", account, { ask: true });
  for (const caller of ["stranger", "blocker", "blocked", "pending", "member"])
    await api.follow(caller, "echo");
  start = (await api.timeline("echo")).newer;
  for (const [externalId, [fields]] of Object.entries(POSTS)) {
    const content = { text: `<${externalId} text>`, data: `<${externalId} data>` };
    ids[externalId] = (await api.post({ ...fields, ...content, externalId, notify: CALLERS })).id;
    await api.react(ids[externalId], "like", "closed");
  }
  // So that private accounts turn up in their lists.
  for (const account of ["closed", "club", "leaver"]) await api.follow("echo", account);
  await api.deletePost(ids.deleted);
  await api.erase("leaver");
});
afterAll(() => server.stop());

function sendAs(account, way, line, json?) {
  if (way !== "viewer") return server.send(line, { as: server.sign({ account, scope: way }), json });
  return server.send(`${line}${line.includes("?") ? "&" : "?"}viewer=${account}`);
}

function fill(line, values) {
  return line.replace("posts/{id}", `posts/${values.post}`).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

function secretsFrom(caller) {
  const hidden = (table, audienceOf) =>
    Object.keys(table).filter((name) => !audienceOf(table[name]).includes(caller));
  return [
    ...hidden(POSTS, ([, audience]) => audience).flatMap((name) => [`<${name} text>`, `<${name} data>`]),
    ...hidden(PROFILES, (audience) => audience).map((name) => `<${name} profile>`),
  ];
}

describe.each(CALLERS)("%s", (caller) => {
  it("gets for a hidden post the very answer that a missing one gets, and changes nothing", async () => {
    const before = await server.contents();
    const requests = [
      ...ENDPOINTS.filter(namesPost).map((route) => [lineOf(route), () => route.example]),
      ...["replyTo", "repostOf"].flatMap((field) => [
        ["POST /v1/posts", ({ post }) => ({ author: caller, [field]: post })],
        [
          "POST /v1/batch",
          ({ id, externalId }) => [{ op: "post", author: caller, [field]: named(id, externalId) }],
        ],
      ]),
    ];
    for (const [name, [{ author }, audience]] of Object.entries(POSTS)) {
      // An author may delete a post again.
      if (audience.includes(caller) || author === caller) continue;
      for (const [line, bodyOf] of requests) {
        const answerFor = async (way, post, externalId) => {
          const values = { post, externalId, id: author, kind: "wow", account: caller };
          const { status, type, text } = await sendAs(caller, way, fill(line, values), bodyOf(values));
          return [status, type, text.replace(post, "ID").replace(`\\"${externalId}\\"`, "ID")];
        };
        for (const way of line.startsWith("GET") ? ["read", "viewer"] : ["write"]) {
          const hidden = await answerFor(way, ids[name], name);
          expect(hidden, `${line} ${name}`).toEqual(await answerFor(way, "1234567890123456789", "missing"));
          expect([403, 404], `${line} ${name}`).toContain(hidden[0]);
        }
      }
    }
    const rest = (records) => records.filter((record) => !record.author?.startsWith("erased:"));
    expect(rest(await server.contents())).toEqual(rest(before));
  });

  it("finds in the answers of every route all that it may see, and nothing else", async () => {
    const everyone = [caller, "echo", ...Object.keys(PROFILES)];
    const lines = ENDPOINTS.filter(
      (route) => route.method === "GET" && !route.path.endsWith("/live"),
    ).flatMap((route) => {
      const takes = (name) => route.query?.shape[name];
      const searches = [
        "",
        ...(takes("include") ? ["?include=reactions,authors"] : []),
        ...(takes("order") ? ["?order=ranked&include=authors", "?group=stories&include=authors"] : []),
      ];
      const targets = namesPost(route)
        ? Object.entries(POSTS).map(([name, [{ author }]]) => ({
            post: ids[name],
            id: author,
            externalId: name,
          }))
        : everyone.map((id) => ({ id, target: "closed" }));
      return targets.flatMap((values) =>
        searches.map((search) => [route, fill(lineOf(route), values) + search]),
      );
    });
    let seen = "";
    for (const [route, line] of lines) {
      const { status, text } = await sendAs(caller, "read", line);
      expect(status, line).toBeLessThan(500);
      for (const secret of secretsFrom(caller)) expect(text, line).not.toContain(secret);
      seen += text;
      // With the admin key, a timeline is under its owner's rules whoever the viewer is.
      const anothers = route.name === "timeline" && status === 403;
      if (!route.query?.shape.viewer || line.includes("ranked") || anothers) continue;
      const viewed = await sendAs(caller, "viewer", line);
      const stable = (body) => body.replace(/"(newer|detail)":"(\\.|[^"])*"/g, "");
      expect([viewed.status, stable(viewed.text)], line).toEqual([status, stable(text)]);
    }
    for (const [name, [, audience]] of Object.entries(POSTS)) {
      expect(seen.includes(`<${name} text>`), name).toBe(audience.includes(caller));
    }
    for (const [name, audience] of Object.entries(PROFILES)) {
      expect(seen.includes(`<${name} profile>`), name).toBe(audience.includes(caller));
    }
  });
});

describe.each(CALLERS)("what is pushed to %s", (caller) => {
  const clientOf = () =>
    createClient({ url: server.url, token: server.sign({ account: caller, scope: "write" }) });

  it("as notifications, is of the posts that it may see, by others whom it has not muted", async () => {
    const expected = Object.entries(POSTS)
      .filter(([, [{ author }, audience]]) => audience.includes(caller) && author !== caller)
      .filter(
        ([, [{ author, repostOf }]]) => caller !== "muter" || !AUTHORS.includes(repostOf?.author ?? author),
      );
    const told = async () => {
      const { items } = await clientOf().notifications(caller, { limit: 200 });
      return [
        ...new Set(items.flatMap(({ type, post }) => (post && type !== "reaction" ? post.externalId : []))),
      ].sort();
    };
    await expect.poll(told, { timeout: 20_000 }).toEqual(expected.map(([name]) => name).sort());
  });

  it("as a stream, is its timeline, and names no other post but those that it saw go", async () => {
    const client = clientOf();
    const { items } = await client.timeline(caller);
    const last = await client.post({ author: caller, visibility: "followers" });
    const events = [];
    for await (const event of client.live(caller, { cursor: start })) {
      if (event.post?.id === last.id) break;
      events.push(event);
    }
    await client.deletePost(last.id);
    const known = (id) => Object.values(ids).includes(id);
    expect(events.flatMap(({ post }) => post ?? []).reverse()).toEqual(items);
    const gone = events.flatMap(({ id }) => (known(id) ? id : []));
    expect(UNBLOCKED.includes(caller) ? [ids.deleted, ids.erased] : []).toEqual(expect.arrayContaining(gone));
  });
});

describe("a timeline", () => {
  it.each([
    ["follower", "whisper private followers public"],
    ["muter", ""],
    ["member", "shared feeds"],
    ["pending", ""],
    ["blocker", ""],
    ["blocked", ""],
  ])("of %s holds %j", async (caller, expected) => {
    const line = `GET /v1/accounts/${caller}/timeline`;
    for (const { json } of [await sendAs(caller, "read", line), await server.send(line)]) {
      expect(json.items.map((post) => post.externalId).join(" ")).toBe(expected);
    }
  });
});

describe("an account", () => {
  it("that is private shows others only that it is", async () => {
    expect((await sendAs("pending", "read", "GET /v1/accounts/closed")).json).toEqual({
      id: "closed",
      private: true,
    });
    for (const list of ["posts", "followers", "following"]) {
      expect((await sendAs("pending", "read", `GET /v1/accounts/closed/${list}`)).json.items).toEqual([]);
    }
  });

  it("is gone for those on either end of a block", async () => {
    for (const caller of ["blocker", "blocked"]) {
      expect((await sendAs(caller, "read", "GET /v1/accounts/open")).status).toBe(404);
      expect((await sendAs(caller, "read", "GET /v1/accounts/echo/following")).text).not.toMatch(
        /open|closed/,
      );
      expect((await sendAs(caller, "write", `PUT /v1/accounts/${caller}/following/open`)).status).toBe(403);
    }
  });

  it("tells only the two concerned of a request", async () => {
    const pendingTo = async (caller) =>
      (await sendAs(caller, "read", "GET /v1/accounts/pending/following/closed")).json.pending;
    expect(await Promise.all(["pending", "closed", "follower"].map(pendingTo))).toEqual([true, true, false]);
  });
});

describe("the viewer", () => {
  it("is nobody for the admin key with unrestricted, which sees whatever is live", async () => {
    for (const [name, [, audience]] of Object.entries(POSTS)) {
      expect((await server.send(`GET /v1/posts/${ids[name]}?unrestricted=true`)).status).toBe(
        audience.length > 0 ? 200 : 404,
      );
    }
  });

  it("cannot be another account, or none, for a token", async () => {
    const values = { post: ids.private, id: "stranger", externalId: "private", target: "closed" };
    for (const route of ENDPOINTS.filter(({ query }) => query?.shape.viewer)) {
      const statusWith = async (viewer) =>
        (await sendAs("stranger", "read", `${fill(lineOf(route), values)}?viewer=${viewer}`)).status;
      expect([await statusWith("closed"), await statusWith("")], route.path).toEqual([403, 403]);
      expect([200, 404], route.path).toContain(await statusWith("stranger"));
    }
  });
});
