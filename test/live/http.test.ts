import { once } from "node:events";
import { connect } from "node:net";
import { expect, it, onTestFinished, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { REPLAYED_CHANGES } from "../../src/engine/features/live/history.js";
import { STREAMS_PER_TOKEN_ACCOUNT } from "../../src/engine/features/live/streams.js";
import type { Write } from "../../src/index.js";
import { HEARTBEAT_MS } from "../../src/model/live.js";
import { waitUntil } from "../support/servers/process.js";
import { startProxy } from "../support/servers/proxy.js";
import { freshSite, startServer, watch } from "./support.js";

const PATH = "/v1/accounts/alice/timeline/live";

async function start(options = {}) {
  const site = await freshSite();
  const server = await startServer({ ...site, ...options });
  await server.feeds.follow("alice", "bob");

  /** The stream as it is on the wire. */
  async function open(token = server.adminKey, headers = {}, search = "") {
    const abort = new AbortController();
    onTestFinished(() => abort.abort());
    const response = await fetch(server.url + PATH + search, {
      headers: { authorization: `Bearer ${token}`, ...headers },
      signal: abort.signal,
    });
    let text = "";
    const ended = (async () => {
      for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) text += chunk;
      return text;
    })().catch(() => "cut off");
    const until = (part: string) => waitUntil(part, () => (text.includes(part) ? text : undefined));
    return { response, ended, until, close: () => abort.abort() };
  }
  return { ...server, site, open, port: Number(new URL(server.url).port) };
}

/** Time passes as usual, and can be made to jump. */
function useJumpingTimers() {
  vi.useFakeTimers({
    shouldAdvanceTime: true,
    toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"],
  });
  onTestFinished(() => void vi.useRealTimers());
}

it("speaks Server-Sent Events, to proxies and to pages of other origins", async () => {
  const origin = "https://app.example";
  const { feeds, open } = await start({ corsOrigins: [origin] });
  const { newer } = await feeds.timeline("alice");
  const stream = await open(await feeds.createToken({ account: "alice" }), { origin });
  expect(Object.fromEntries(stream.response.headers)).toMatchObject({
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
    "access-control-allow-origin": origin,
  });
  const first = await feeds.post({ author: "bob", text: "first" });
  const id = (await feeds.timeline("alice")).newer;
  expect(await stream.until("first")).toBe(
    `: at ${newer}\nid: ${newer}\n\nid: ${id}\nevent: post\ndata: ${JSON.stringify(first)}\n\n`,
  );

  await feeds.post({ author: "bob", text: "second" });
  const resumed = await open(undefined, { "last-event-id": id }, `?cursor=${newer}`);
  expect(await resumed.until("second")).not.toContain("first");
});

it("keeps a quiet stream's id up to date with heartbeats", async () => {
  useJumpingTimers();
  const { feeds, open, client } = await start();
  const [stream, other] = [await open(), await watch(client, "stranger")];
  await feeds.post({ author: "stranger", text: "unrelated" });
  await other.until("post unrelated");
  vi.advanceTimersByTime(HEARTBEAT_MS);
  expect(await stream.until(`id: ${other.events[0]?.cursor}\n\n`)).not.toContain("event:");
});

it("refuses strangers, and streams past its bounds until one closes", async () => {
  const { feeds, engine, open } = await start({ maxStreams: STREAMS_PER_TOKEN_ACCOUNT + 1 });
  const statusFor = async (token?: string) => (await open(token)).response.status;
  expect(await statusFor("wrong")).toBe(401);
  expect(await statusFor(await feeds.createToken({ account: "bob" }))).toBe(403);

  const token = await feeds.createToken({ account: "alice" });
  const streams = await Promise.all(Array.from({ length: STREAMS_PER_TOKEN_ACCOUNT }, () => open(token)));
  expect([await statusFor(token), await statusFor(), await statusFor()]).toEqual([429, 200, 503]);
  streams[0]?.close();
  await waitUntil("it to close", () => engine.services.streams.count === STREAMS_PER_TOKEN_ACCOUNT);
  expect(await statusFor(token)).toBe(200);
});

it("leaves no stream behind a HEAD request, or one that waited on a connection", async () => {
  const { url, port, adminKey, engine } = await start();
  const head = await fetch(url + PATH, { method: "HEAD", headers: { authorization: `Bearer ${adminKey}` } });
  expect([head.status, engine.services.streams.count]).toEqual([200, 0]);
  const socket = connect(port, "127.0.0.1").resume();
  socket.write(`GET ${PATH} HTTP/1.1\r\nauthorization: Bearer ${adminKey}\r\n\r\n`.repeat(2));
  await waitUntil("the first to open", () => engine.services.streams.count === 1);
  socket.destroy();
  await waitUntil("it to close", () => engine.services.streams.count === 0);
});

it("ends when the token expires, and the client goes on only if it can get another", async () => {
  const { feeds, url, open } = await start();
  const token = await feeds.createToken({ account: "alice", expiresIn: 2 });
  let asked = 0;
  async function renew() {
    if (asked++ === 0) return token;
    if (asked === 2) throw new Error("The application is away");
    await feeds.post({ author: "bob", text: "between tokens" });
    return feeds.createToken({ account: "alice" });
  }
  const [raw, fixed, renewed] = await Promise.all([
    open(token),
    watch(createClient({ url, token }), "alice"),
    watch(createClient({ url, token: renew }), "alice"),
  ]);
  expect(await raw.ended).toMatch(/event: end\ndata: .*"code":"unauthorized".*\n\n$/);
  expect(await fixed.ended).toMatchObject({ code: "unauthorized" });
  expect(await renewed.until("post between tokens")).toEqual(["post between tokens"]);
});

it("drops a client that does not read, having kept little for it", async () => {
  useJumpingTimers();
  const { feeds, app, engine, port, adminKey } = await start();
  const accepted = once(app.server, "connection");
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(`GET ${PATH} HTTP/1.1\r\nauthorization: Bearer ${adminKey}\r\n\r\n`);
  const [[serverSide]] = await Promise.all([accepted, once(socket, "readable")]);
  const other = await watch(feeds, "alice");

  const text = "x".repeat(60_000);
  await feeds.batch(Array.from({ length: 400 }, (): Write => ({ op: "post", author: "bob", text })));
  await waitUntil("the other stream to get them all", () => other.events.length === 400);
  await waitUntil("the connection to fill", () => serverSide.writableLength > 0);
  expect(serverSide.writableLength).toBeLessThan(400_000);
  await waitUntil("the drop", () => vi.advanceTimersByTime(5_000) && engine.services.streams.count === 1);
  expect(serverSide.destroyed).toBe(true);
});

it("ends its streams at shutdown, and the client resumes when a server is back", async () => {
  const { site, port, feeds, client, open, stop } = await start();
  const [raw, remote, local] = [await open(), await watch(client, "alice"), await watch(feeds, "alice")];
  await stop();
  expect(await raw.ended).toMatch(/event: end\ndata: .*"code":"closed".*\n\n$/);
  expect(await local.ended).toMatchObject({ code: "closed" });
  await expect(client.live("alice").next()).rejects.toMatchObject({ code: "unavailable" });

  await (await startServer(site)).feeds.post({ author: "bob", text: "while away" });
  await startServer(site, port);
  expect(await remote.until("post while away")).toEqual(["post while away"]);
});

it("has the client notice a connection that was cut, and one that went silent", async () => {
  useJumpingTimers();
  const { feeds, port, adminKey } = await start();
  const proxy = await startProxy(port);
  onTestFinished(() => proxy.close());
  const alice = await watch(
    createClient({ url: `http://127.0.0.1:${proxy.port}`, token: adminKey }),
    "alice",
  );
  proxy.cut();
  await feeds.post({ author: "bob", text: "cut" });
  expect(await alice.until("post cut")).toEqual(["post cut"]);

  proxy.blackHole();
  proxy.restore();
  await feeds.post({ author: "bob", text: "silent" });
  await waitUntil("a new connection", () => vi.advanceTimersByTime(HEARTBEAT_MS) && alice.events.length > 1);
  expect(await alice.until("post silent")).toEqual(["post silent"]);
});

it("says `reset` for a cursor that is too far back", async () => {
  const { feeds, client } = await start();
  const { newer } = await feeds.timeline("alice");
  const toggles = Array.from(
    { length: 1_000 },
    (_, at): Write => ({ op: "updateAccount", account: "carol", data: at }),
  );
  for (let written = 0; written < REPLAYED_CHANGES; written += toggles.length) await feeds.batch(toggles);
  await feeds.post({ author: "bob", text: "missed" });
  const alice = await watch(client, "alice", { cursor: newer });
  await feeds.post({ author: "bob", text: "new" });
  expect(await alice.until("post new")).toEqual(["reset", "post new"]);
});
