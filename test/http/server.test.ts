import { once } from "node:events";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WriteLimiter } from "../../src/http/meter/write-limiter.js";
import { createProbeServer } from "../../src/http/server.js";
import { SILENT } from "../../src/ports/logger.js";
import { waitUntil } from "../support/servers/process.js";
import { openSocket, startServer } from "./support.js";

async function start(options?) {
  const server = await startServer(options);
  onTestFinished(server.stop);
  return server;
}

describe("the rate limit", () => {
  it("counts an account's writes across its tokens and in batches, and nobody else's", async () => {
    const { send, sign, contents } = await start({ tokenWritesPerMinute: 3 });
    const batch = (as, author, length) =>
      send("POST /v1/batch", { as, json: Array(length).fill({ op: "post", author }) });
    const [first, second] = ["1h", "2h"].map((expiresIn) =>
      sign({ account: "a", scope: "write", expiresIn }),
    );
    expect((await batch(first, "a", 4)).json.detail).toMatch(/smaller batch/);
    expect((await batch(first, "a", 3)).status).toBe(200);
    const before = await contents();
    const refused = await send("PUT /v1/accounts/a/following/b", { as: second });
    expect([refused.status, refused.json.code]).toEqual([429, "rate_limited"]);
    expect(refused.headers.get("retry-after")).toMatch(/^([1-9]|1\d|20)$/);
    expect(await contents()).toEqual(before);
    expect((await send("GET /v1/accounts/a/timeline", { as: first })).status).toBe(200);
    expect((await batch(sign({ account: "b", scope: "write" }), "b", 3)).status).toBe(200);
    expect((await batch(undefined, "a", 10)).status).toBe(200);
  });

  it("lets a write in when it said it would, and saves up no more than a minute's", () => {
    let nowMs = 0;
    const limiter = new WriteLimiter(6, () => nowMs);
    limiter.take("a", 6);
    expect(() => limiter.take("a", 2)).toThrow(/in 20 s/);
    nowMs = 19_999;
    expect(() => limiter.take("a", 2)).toThrow(/in 1 s/);
    nowMs = 20_000;
    limiter.take("a", 2);
    nowMs = 3_600_000;
    limiter.take("a", 6);
    expect(() => limiter.take("a", 1)).toThrow(/in 10 s/);
  });
});

describe("CORS", () => {
  const origin = "https://app.example.com";
  const allowed = (response) => response.headers.get("access-control-allow-origin");
  const preflight = (server, origin) =>
    server.send("OPTIONS /v1/posts", {
      as: null,
      headers: { origin, "access-control-request-method": "POST" },
    });

  it("lets a listed origin read answers and errors alike, and no other", async () => {
    const server = await start({ corsOrigins: [origin] });
    const asked = await preflight(server, origin);
    expect([asked.status, allowed(asked)]).toEqual([204, origin]);
    expect(asked.headers.get("vary")).toMatch(/^Origin\b/);
    expect((await preflight(server, `${origin}.example.net`)).json.detail).toMatch(/FANLINE_CORS_ORIGINS/);
    const page = "GET /v1/accounts/a/timeline";
    for (const line of [page, "GET /v1/accounts/a", "GET /nowhere", "GET /v1/accounts/%", "POST /v1/posts"]) {
      expect(allowed(await server.send(line, { headers: { origin } })), line).toBe(origin);
      expect(allowed(await server.send(line, { headers: { origin: "null" } })), line).toBeNull();
    }
  });

  it("allows no origin by default, and all with *", async () => {
    expect(allowed(await preflight(await start(), origin))).toBeNull();
    expect(allowed(await preflight(await start({ corsOrigins: "*" }), origin))).toBe("*");
  });
});

describe("failures", () => {
  it("are logged, and tell the caller nothing", async () => {
    const { send, engine, logLines, adminKey } = await start();
    vi.spyOn(engine.services.committer, "commit").mockRejectedValue(
      Object.assign(new Error("inner cause"), { row: "post text" }),
    );
    const { status, json, text } = await send("POST /v1/posts", { json: { author: "a", text: "post text" } });
    expect([status, json.code]).toEqual([500, "internal"]);
    expect(text).not.toContain("inner cause");
    expect(logLines).toEqual([expect.stringMatching(/\/v1\/posts.*inner cause/)]);
    expect(logLines[0]).not.toMatch(new RegExp(`post text|${adminKey}`));
  });

  it("of the engine are a 503 with Retry-After, and leave the process live but not ready", async () => {
    const { send, engine } = await start();
    await engine.close();
    for (const line of ["GET /v1/accounts/a/timeline", "GET /readyz"]) {
      const { status, type, headers } = await send(line);
      expect([status, type, headers.get("retry-after")]).toEqual([503, "application/problem+json", "1"]);
    }
    expect((await send("GET /readyz")).json.dependencies).toEqual({ database: "down" });
    expect((await send("GET /healthz")).status).toBe(200);
  });

  it("of the cache alone leave the server ready", async () => {
    const { send, engine } = await start();
    const degraded = { status: "degraded", dependencies: { database: "up", cache: "down" } } as const;
    vi.spyOn(engine, "readiness").mockResolvedValue(degraded);
    expect(await send("GET /readyz")).toMatchObject({ status: 200, json: degraded });
  });
});

it("a worker's server has the probes and nothing else", async () => {
  const app = await createProbeServer({ engine: (await start()).engine, logger: SILENT });
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const paths = ["/healthz", "/readyz", "/docs", "/v1/accounts/a"];
  const statuses = await Promise.all(paths.map(async (path) => (await fetch(url + path)).status));
  await app.close();
  expect(statuses).toEqual([200, 200, 404, 404]);
});

it("closing drops idle and unused connections, and finishes a request in flight", async () => {
  const { app, url, adminKey, contents } = await start();
  const unused = openSocket(url);
  await once(app.server, "connection");
  const [idle, busy] = [openSocket(url), openSocket(url)];
  idle.socket.write("GET /healthz HTTP/1.1\r\n\r\n");
  await once(idle.socket, "data");
  const body = JSON.stringify({ author: "late" });
  const head = `authorization: Bearer ${adminKey}\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`;
  busy.socket.write(`POST /v1/posts HTTP/1.1\r\n${head}\r\n\r\n`);
  await once(app.server, "request");

  const closed = app.close();
  // Were these left to the deadline, the busy connection would be cut off with them.
  await Promise.all([unused.received, idle.received]);
  await waitUntil("the server to stop listening", async () => !app.server.listening);
  busy.socket.write(body);
  expect(await busy.received).toMatch(/^HTTP\/1.1 201 .*connection: close/is);
  await closed;
  expect(await contents()).toContainEqual(expect.objectContaining({ author: "late" }));
});
