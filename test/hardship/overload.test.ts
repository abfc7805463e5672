import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { OPERATIONS_BY_NAME } from "../../src/engine/assemble.js";
import { CAPACITY } from "../../src/http/shedder.js";
import { openFanline } from "../../src/index.js";
import { LIMITS } from "../../src/model/limits.js";
import { openDatabase } from "../../src/model/sqlite.js";
import { openSocket, startServer, type TestServer } from "../http/support.js";
import { feedsOf } from "../support/calls.js";
import { tempFolder, waitUntil } from "../support/servers/process.js";

const LONG_TEXT = "x".repeat(LIMITS.textBytes);
const dataDir = tempFolder("overload");
let server: TestServer;

beforeAll(async () => {
  server = await startServer({ dataDir });
});
afterAll(() => server.stop());

/** Takes the writers' lock, as a slow database would. Gives the way to let go. */
function stallWrites() {
  const database = openDatabase(join(dataDir, "fanline.db"));
  onTestFinished(() => void (database.isOpen && database.close()));
  return waitUntil("the lock", () => {
    database.exec("begin immediate");
    return database;
  });
}

const largeBatch = (author: string) => Array(60).fill({ op: "post", author, text: LONG_TEXT });
const FITTING_BATCHES = 4;

function sendBatch(author: string, chunked = false) {
  const body = JSON.stringify(largeBatch(author));
  const headers = { authorization: `Bearer ${server.adminKey}`, "content-type": "application/json" };
  const sent = request(`${server.url}/v1/batch`, { method: "POST", headers });
  if (chunked) sent.write(body);
  const answer = new Promise<string>((resolve) => {
    sent.on("error", ({ message }) => resolve(message));
    sent.on("response", (response) =>
      response.resume().on("end", () => resolve(`${response.statusCode} ${response.headers["retry-after"]}`)),
    );
  });
  return { sent: sent.end(chunked ? undefined : body), answer };
}

const get = (path: string, more = "") =>
  `GET ${path} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer ${server.adminKey}\r\n${more}\r\n`;

it.each([
  ["declared", false],
  ["chunked", true],
])(
  "sheds large %s bodies behind a slow database, takes small ones, and recovers",
  async (author, chunked) => {
    const lock = await stallWrites();
    const answers: string[] = [];
    const all = Array.from({ length: 12 }, async () => answers.push(await sendBatch(author, chunked).answer));
    await waitUntil("refusals", () => answers.length >= all.length - FITTING_BATCHES);
    expect(new Set(answers)).toEqual(new Set(["503 1"]));
    const small = server.send("POST /v1/posts", { json: { author: "small" } });
    expect((await server.send("GET /v1/accounts/small/timeline")).status).toBe(200);
    lock.exec("rollback");
    await Promise.all(all);
    expect((await small).status).toBe(201);

    const again = await Promise.all(Array.from({ length: FITTING_BATCHES }, () => sendBatch(author).answer));
    expect(again).toEqual(Array(FITTING_BATCHES).fill("200 undefined"));
    const taken = [...answers, ...again].filter((answer) => answer.startsWith("200")).length;
    expect((await server.send(`GET /v1/accounts/${author}`)).json.postCount).toBe(60 * taken);
  },
);

it("counts the bodies of callers that hung up until their writes end", async () => {
  const batch = vi.spyOn(OPERATIONS_BY_NAME.batch, "run");
  onTestFinished(() => batch.mockRestore());
  const lock = await stallWrites();
  const calls = Array.from({ length: FITTING_BATCHES }, () => sendBatch("impatient"));
  await waitUntil("the batches to wait", () => batch.mock.calls.length === FITTING_BATCHES);
  for (const { sent } of calls) sent.destroy();
  await server.send("GET /healthz");
  expect(await sendBatch("impatient").answer).toBe("503 1");
  lock.exec("rollback");
  await waitUntil("room", async () => (await sendBatch("impatient").answer).startsWith("200"));
});

it("answers pipelined requests one at a time, and refuses those past the bound", async () => {
  const { socket, received } = openSocket(server.url);
  const page = "/v1/accounts/nobody/timeline";
  const write = `${get("/v1/accounts/a/following/b").replace("GET", "PUT")}`;
  socket.write(
    write + get("/v1/accounts/a/following/b") + get(page).repeat(200) + get(page, "connection: close\r\n"),
  );
  const text = await received;
  const statuses = Array.from(text.matchAll(/HTTP\/1.1 (\d+)/g), ([, status]) => status);
  expect(statuses).toEqual([
    "204",
    ...Array(CAPACITY.pipelined).fill("200"),
    ...Array(202 - CAPACITY.pipelined).fill("503"),
  ]);
  expect(text).toContain('"following":true');
});

it("refuses large pages while too many lie unread, and not small ones", async () => {
  for (let made = 0; made < 4; made++) await feedsOf(server.engine).batch(largeBatch("wordy"));
  const page = "/v1/accounts/wordy/posts?limit=200";
  const count = Math.ceil(CAPACITY.answerBytes / (await server.send(`GET ${page}`)).text.length);
  const sockets = Array.from({ length: count }, () => openSocket(server.url).socket.pause());
  for (const socket of sockets) socket.write(get(page));
  await waitUntil("the answers to begin", () => sockets.every((socket) => socket.bytesRead > 0));
  expect((await server.send(`GET ${page}`)).json.code).toBe("overloaded");
  expect((await server.send("GET /v1/accounts/wordy")).status).toBe(200);
  for (const socket of sockets) socket.destroy();
  await waitUntil("room", async () => (await server.send(`GET ${page}`)).status === 200);
});

it("bounds the reads that wait for a slow database, and stays live", async () => {
  const { log } = server.engine.services.store.catchUp;
  const after = log.after.bind(log);
  let release: () => void;
  const slow = new Promise<void>((resolve) => {
    release = resolve;
  });
  const stalled = vi.spyOn(log, "after").mockImplementation((...given) => slow.then(() => after(...given)));
  const headers = { authorization: `Bearer ${server.adminKey}` };
  const statuses: number[] = [];
  // Injected, as this many sockets would pass the usual limit on open files.
  const reads = Array.from({ length: CAPACITY.requests + 10 }, async () =>
    statuses.push((await server.app.inject({ url: "/v1/accounts/a/timeline", headers })).statusCode),
  );
  await waitUntil("refusals", () => statuses.length >= 10);
  expect(statuses).toEqual(Array(10).fill(503));
  expect((await server.send("GET /healthz")).status).toBe(200);
  release();
  stalled.mockRestore();
  await Promise.all(reads);
  expect(statuses.filter((status) => status === 200)).toHaveLength(CAPACITY.requests);
  expect((await server.send("GET /v1/accounts/a/timeline")).status).toBe(200);
  expect(server.logLines.join()).toContain("overloaded");
  expect((await server.send("GET /metrics")).text).toContain(
    'fanline_http_shed_total{reason="requests"} 10\n',
  );
});

it("bounds a library caller's waiting writes by their size", async () => {
  const feeds = await openFanline({ dataDir: tempFolder("overload") });
  onTestFinished(() => feeds.close());
  // Edits of no post, so that nothing this large has to be stored.
  const edit = () => feeds.editPost("1", { text: LONG_TEXT }).catch(({ code }) => code);
  const codes = await Promise.all(Array.from({ length: 4_100 }, edit));
  expect(codes).toEqual([...Array(4_096).fill("not_found"), ...Array(4).fill("overloaded")]);
  expect(await edit()).toBe("not_found");
});
