import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ENDPOINTS } from "../../src/http/endpoints.js";
import { startServer, type TestServer } from "./support.js";

const CALLERS = ["nobody", "otherRead", "otherWrite", "ownRead", "ownWrite", "admin"];
const READ = [401, 200, 200, 200, 200, 200];
const ADMIN = [401, 403, 403, 403, 403, 200];
const ADMIN_WRITE = ADMIN.with(-1, 204);
const OWNER = [401, 403, 403, 200, 200, 200];
const write = (status) => [401, 403, 403, 403, status, status];

/** By route: the status for each of CALLERS, and the body and query to send. Everything acts on what is alice's. */
const CASES = {
  "GET /v1/accounts/{id}/timeline": [OWNER, undefined, "?group=stories&include=reactions,authors"],
  "GET /v1/accounts/{id}/timeline/explain": [ADMIN, undefined, "?post={post}"],
  "GET /v1/accounts/{id}/timeline/live": [OWNER],
  "GET /v1/accounts/{id}/notifications": [OWNER],
  "POST /v1/accounts/{id}/notifications/seen": [[401, 403, 403, 204, 204, 204], { upTo: "1" }],
  "POST /v1/accounts/{id}/notifications/read": [[401, 403, 403, 204, 204, 204], { ids: ["1"] }],
  "GET /v1/accounts/{id}/requests": [OWNER],
  "GET /v1/accounts/{id}/mutes": [OWNER],
  "GET /v1/accounts/{id}/blocks": [OWNER],
  "PUT /v1/accounts/{id}/followers/{follower}": [write(204)],
  "DELETE /v1/accounts/{id}/followers/{follower}": [write(204)],
  "GET /v1/accounts/{id}/mutes/{target}": [OWNER],
  "GET /v1/accounts/{id}/blocks/{target}": [OWNER],
  "PUT /v1/accounts/{id}/mutes/{target}": [write(204)],
  "DELETE /v1/accounts/{id}/mutes/{target}": [write(204)],
  "PUT /v1/accounts/{id}/blocks/{target}": [write(204)],
  "DELETE /v1/accounts/{id}/blocks/{target}": [write(204)],
  "GET /v1/accounts/{id}/posts": [READ],
  "GET /v1/accounts/{id}/followers": [READ],
  "GET /v1/accounts/{id}/following": [READ],
  "GET /v1/accounts/{id}/following/{target}": [READ],
  "PUT /v1/accounts/{id}/following/{target}": [write(204)],
  "DELETE /v1/accounts/{id}/following/{target}": [write(204)],
  "GET /v1/accounts/{id}": [READ],
  "PATCH /v1/accounts/{id}": [ADMIN, { data: { name: "Alice" } }],
  "POST /v1/posts": [write(201), { author: "alice", text: "new" }],
  ...Object.fromEntries(
    ["/v1/posts/{id}", "/v1/accounts/{id}/posts/{externalId}"].flatMap((post) => [
      [`GET ${post}`, [READ, undefined, "?include=reactions,authors"]],
      [`PATCH ${post}`, [write(200), { text: "edited" }]],
      [`DELETE ${post}`, [write(204)]],
      [`GET ${post}/replies`, [READ, undefined, "?include=reactions,authors"]],
      [`GET ${post}/reactions`, [READ]],
      [`PUT ${post}/reactions/{kind}/{account}`, [write(204)]],
      [`DELETE ${post}/reactions/{kind}/{account}`, [write(204)]],
    ]),
  ),
  "POST /v1/batch": [
    write(200),
    {
      writes: [
        { op: "post", author: "alice" },
        { op: "follow", follower: "alice", followee: "dan" },
      ],
    },
  ],
  "POST /v1/tokens": [ADMIN, { account: "alice", scope: "write" }],
  "GET /v1/status": [ADMIN],
  "GET /v1/dead-letters": [ADMIN],
  "POST /v1/dead-letters/replay": [ADMIN, {}],
  "POST /v1/verify": [ADMIN, {}],
  "PUT /v1/accounts/{id}/pin": [ADMIN_WRITE, { route: "pull" }],
  "DELETE /v1/accounts/{id}/pin": [ADMIN_WRITE],
  "PUT /v1/routing/threshold": [ADMIN_WRITE, { threshold: 5 }],
  "DELETE /v1/routing/threshold": [ADMIN_WRITE],
  "PUT /v1/default-private": [ADMIN_WRITE, { defaultPrivate: false }],
  "POST /v1/accounts/{id}/timeline/warm": [ADMIN_WRITE],
  "DELETE /v1/accounts/{id}": [ADMIN_WRITE],
};

const ajv = new Ajv2020({ strict: false, validateFormats: false });
let server: TestServer;
let document: { paths: object; components: object };
let posts = 0;

beforeAll(async () => {
  server = await startServer();
  // Closed here, so that a field which the document does not mention fails.
  document = JSON.parse((await server.send("GET /openapi.json", { as: null })).text, (_, value) =>
    value?.type === "object" ? { additionalProperties: false, ...value } : value,
  );
  await server.send("PUT /v1/accounts/carol/following/alice");
  await server.send("PUT /v1/accounts/alice/following/carol");
  await server.send("PATCH /v1/accounts/carol", { json: { data: [1] } });
});
afterAll(() => server.stop());

function operationOf(line) {
  const [method, path] = line.split(" ");
  return document.paths[path][method.toLowerCase()];
}

function expectValid({ schema }, value) {
  const validate = ajv.compile({ ...schema, components: document.components });
  expect(validate(value), ajv.errorsText(validate.errors)).toBe(true);
}

function expectDocumented(line, { status, type, text, json }) {
  const { content } = operationOf(line).responses[status < 400 ? status : "default"];
  if (content) expectValid(content[type.split(";")[0]], json ?? text);
  else expect(text).toBe("");
}

function credentialOf(caller) {
  if (caller === "nobody") return null;
  if (caller === "admin") return server.adminKey;
  const scope = caller.endsWith("Write") ? "write" : "read";
  return server.sign({ account: caller.startsWith("own") ? "alice" : "mallory", scope });
}

describe("each route, for each caller", () => {
  it("has a case here", () => {
    expect(Object.keys(CASES).sort()).toEqual(
      ENDPOINTS.map(({ method, path }) => `${method} ${path}`).sort(),
    );
  });

  it.each(Object.entries(CASES))("%s", async (line, [statuses, json, search = ""]) => {
    if (json) expectValid(operationOf(line).requestBody.content["application/json"], json);
    for (const [at, caller] of CALLERS.entries()) {
      const externalId = `post-${posts++}`;
      const full = { author: "alice", externalId, text: "hi", data: { a: 1 }, type: "note", feeds: ["tag"] };
      const post = (await server.send("POST /v1/posts", { json: full })).json;
      await server.send("POST /v1/batch", {
        json: [
          { op: "post", author: "carol", replyTo: post.id, visibility: "public", notify: ["alice"] },
          { op: "post", author: "alice", repostOf: post.id },
          { op: "react", post: post.id, kind: "wow", account: "carol" },
        ],
      });
      const names = { id: "alice", account: "alice", target: "bob", follower: "carol", kind: "like" };
      const request = (line.replace("posts/{id}", "posts/{post}") + search).replace(
        /\{(\w+)\}/g,
        (_, name) => ({ ...names, externalId, post: post.id })[name],
      );
      const before = await server.contents();
      const response = await server.send(request, { as: credentialOf(caller), json });
      expect(response.status, caller).toBe(statuses[at]);
      expectDocumented(line, response);
      if (response.status >= 400) expect(await server.contents()).toEqual(before);
    }
  });
});

describe("routes", () => {
  it("answer a repeated post with 200 and the same post", async () => {
    const json = { author: "bob", externalId: "once" };
    const first = await server.send("POST /v1/posts", { json });
    const second = await server.send("POST /v1/posts", { json });
    expect([first.status, second.status, second.json]).toEqual([201, 200, first.json]);
    expectDocumented("POST /v1/posts", second);
  });

  it("answer 202 while a follow awaits approval, which the admin key needs only if it asks", async () => {
    await server.send("PATCH /v1/accounts/shy", { json: { private: true } });
    const as = server.sign({ account: "t", scope: "write" });
    for (const [path, options] of [
      ["t/following/shy", { as }],
      ["t/following/shy?ask=false", { as }],
      ["u/following/shy?ask=true"],
    ]) {
      const response = await server.send(`PUT /v1/accounts/${path}`, options);
      expect([response.status, response.json]).toEqual([202, { pending: true }]);
      expectDocumented("PUT /v1/accounts/{id}/following/{target}", response);
    }
    expect((await server.send("PUT /v1/accounts/v/following/shy")).status).toBe(204);
  });

  it("take a batch as a bare array, and say which write failed", async () => {
    const follow = { op: "follow", follower: "x", followee: "y" };
    const done = await server.send("POST /v1/batch", { json: [follow, follow] });
    expect(done.json).toEqual({ results: [{ changed: true }, { changed: false }] });
    const failed = await server.send("POST /v1/batch", { json: [follow, { op: "post" }] });
    expect(failed.json).toMatchObject({ status: 400, index: 1, detail: "writes[1]: author is required" });
    expectDocumented("POST /v1/batch", failed);
  });

  it("hold a write token to its feeds, and from the application's own fields", async () => {
    const as = server.sign({ account: "alice", scope: "write", feeds: ["tag:cats"] });
    const post = async (fields) =>
      (await server.send("POST /v1/posts", { as, json: { author: "alice", ...fields } })).status;
    expect(await post({ feeds: ["tag:cats"] })).toBe(201);
    for (const fields of [
      { feeds: ["tag:dogs"] },
      { externalId: "x" },
      { notify: ["bob"] },
      { createdAt: "2020-01-01" },
    ]) {
      expect(await post(fields)).toBe(403);
    }
    for (const write of [{ op: "updateAccount", data: 1 }, { op: "erase" }]) {
      const json = [{ ...write, account: "alice" }];
      expect((await server.send("POST /v1/batch", { as, json })).status).toBe(403);
    }
  });

  it("take PUT and DELETE with a content type and no body, or an empty object", async () => {
    for (const method of ["PUT", "DELETE"]) {
      const line = `${method} /v1/accounts/p/following/q`;
      for (const type of ["application/json", "application/x-www-form-urlencoded"]) {
        expect((await server.send(line, { headers: { "content-type": type } })).status).toBe(204);
      }
      expect((await server.send(line, { json: {} })).status).toBe(204);
      expect((await server.send("GET /v1/accounts/p/following/q")).json).toEqual({
        following: method === "PUT",
        pending: false,
      });
    }
  });

  it("read a query as people and libraries write it", async () => {
    for (const type of ["a", "b c", "d"]) {
      await server.send("POST /v1/posts", { json: { author: "q", type, createdAt: "2020-01-01T11:00:00Z" } });
    }
    const count = async (search) =>
      (await server.send(`GET /v1/accounts/q/posts?${search}`)).json.items.length;
    expect(await count("types=a,b%20c&")).toBe(2);
    expect(await count(new URLSearchParams({ types: "a,b c" }))).toBe(2);
    expect(await count("before=2020-01-01T12:30:00+02:00")).toBe(0);
    expect(await count("before=2020-01-01T12:30:00%2B01:00&limit=1")).toBe(1);
  });

  it("take a body with a byte order mark, or with brackets in its text", async () => {
    const text = `\\"${"[".repeat(500)}`;
    const body = `\ufeff${JSON.stringify({ author: "bom", text })}`;
    expect((await server.send("POST /v1/posts", { body })).json.text).toBe(text);
  });

  it("accept the examples that the document gives", async () => {
    const { id } = (await server.send("POST /v1/posts", { json: { author: "ex", externalId: "ex" } })).json;
    for (const { method, path } of ENDPOINTS.filter((route) => route.body)) {
      const { example } = operationOf(`${method} ${path}`).requestBody.content["application/json"];
      const line = `${method} ${path.replace("posts/{id}", `posts/${id}`).replace(/\{\w+\}/g, "ex")}`;
      expect((await server.send(line, { json: example })).status, line).toBeLessThan(300);
    }
  });

  it("keep the metrics for the admin key", async () => {
    const statuses = CALLERS.map(
      async (caller) => (await server.send("GET /metrics", { as: credentialOf(caller) })).status,
    );
    expect(await Promise.all(statuses)).toEqual(ADMIN);
  });

  it("leave the probes and the docs open", async () => {
    for (const line of ["GET /healthz", "GET /readyz"]) {
      const response = await server.send(line, { as: null });
      expect([response.status, response.json.status]).toEqual([200, "ok"]);
      expectDocumented(line, response);
    }
    expect((await server.send("GET /docs", { as: null })).status).toBe(200);
  });
});
