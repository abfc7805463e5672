import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { attacks } from "../../bench/benchmarks/worst-token/attacks.js";
import { IN_FLIGHT } from "../../src/http/meter/account-calls.js";
import { Allowance } from "../../src/http/meter/allowance.js";
import { Meter } from "../../src/http/meter/meter.js";
import { PRICES } from "../../src/http/meter/prices.js";
import { PATH_PARAM } from "../../src/http/route.js";
import { ROUTES } from "../../src/http/routes/index.js";
import { LIMITS } from "../../src/model/limits.js";
import { describeWith } from "../support/servers/available.js";
import { type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";
import { waitUntil } from "../support/servers/process.js";
import { startProxy, type TcpProxy } from "../support/servers/proxy.js";
import { openSocket, startServer } from "./support.js";

const PAGE = "/v1/accounts/ann/timeline";
const TOKEN_ROUTES = ROUTES.filter(({ access }) => access !== "admin");

/** Takes this much CPU time, however busy the machine is. */
function burn(ms: number) {
  const [start, startMs] = [process.cpuUsage(), performance.now()];
  const usedMs = ({ user, system } = process.cpuUsage(start)) => (user + system) / 1_000;
  while (usedMs() < ms || performance.now() < startMs + ms);
}

async function start(options = {}) {
  const server = await startServer({ adminKey: "k".repeat(32), ...options });
  onTestFinished(server.stop);
  const as = server.sign({ account: "ann", scope: "write" });
  const charge = vi.spyOn(Allowance.prototype, "charge");
  onTestFinished(() => charge.mockRestore());
  const { store } = server.engine.operations.context;
  return {
    ...server,
    as,
    store,
    limited: server.engine.operations.requests.limited,

    /** What these calls are charged, in milliseconds. */
    async priceOf(calls: () => Promise<unknown>) {
      charge.mockClear();
      await calls();
      return charge.mock.calls.reduce((sum, [ms]) => sum + ms, 0);
    },

    /** Holds up every read, as a slow database would. Gives the way to let go. */
    stall() {
      let release: () => void;
      const released = new Promise<void>((resolve) => {
        release = resolve;
      });
      const { log } = server.engine as unknown as { log: { advance(view: unknown): Promise<boolean> } };
      const look = log.advance.bind(log);
      const stalled = vi.spyOn(log, "advance").mockImplementation((view) => released.then(() => look(view)));
      const letGo = () => {
        stalled.mockRestore();
        release();
      };
      onTestFinished(letGo);
      return letGo;
    },

    /** Sends requests on a connection of their own, and does not wait for their answers. */
    begin(path: string, times = 1) {
      const connection = openSocket(server.url);
      connection.socket.write(`GET ${path} HTTP/1.1\r\nauthorization: Bearer ${as}\r\n\r\n`.repeat(times));
      onTestFinished(() => void connection.socket.destroy());
      return connection;
    },

    /** Resolves when the server has taken this many more requests. */
    arrivalOf: (count: number) =>
      new Promise<void>((resolve) => server.app.server.on("request", () => --count === 0 && resolve())),

    post: (count: number, fields = {}) =>
      server.engine.writes.import(
        Array.from({ length: count }, (_, at) => ({
          kind: "post",
          author: "bob",
          externalId: `${at}`,
          ...fields,
        })),
      ),
  };
}

describe("an account that has had too much work done", () => {
  it("gets 429 on every route and with every token, while others are served", async () => {
    const { send, sign, as, contents } = await start({ tokenWorkPerSecond: "1ms" });
    const body = `[${" ".repeat(LIMITS.requestBytes - 1)}`;
    expect((await send("POST /v1/batch", { as, body })).status).toBe(400);

    const other = sign({ account: "ann", scope: "write", expiresIn: "2h" });
    for (const { method, path } of TOKEN_ROUTES) {
      const { json, headers } = await send(`${method} ${path.replace(PATH_PARAM, "ann")}`, { as: other });
      expect(json, path).toMatchObject({
        status: 429,
        code: "rate_limited",
        detail: expect.stringMatching(/share/),
      });
      expect(Number(headers.get("retry-after"))).toBeGreaterThan(1);
    }
    expect(await contents()).toEqual([]);
    expect((await send(`GET ${PAGE}`)).status).toBe(200);
    expect((await send("GET /v1/accounts/ann", { as: sign({ account: "bob" }) })).status).toBe(200);
    expect((await send("GET /metrics")).text).toContain(
      `fanline_http_limited_total{limit="work"} ${TOKEN_ROUTES.length}\n`,
    );
  });

  it("has its refusals held back, and is cut off if it piles up thousands", async () => {
    const { send, as, app, begin, arrivalOf } = await start({ tokenWorkPerSecond: "1ms" });
    await send("POST /v1/batch", { as, body: " ".repeat(LIMITS.requestBytes) });
    const answeredAtOnce: boolean[] = [];
    app.server.on("request", (_, response) => answeredAtOnce.push(response.writableEnded));
    const arrived = arrivalOf(3);
    begin(PAGE, 3);
    await arrived;
    expect(answeredAtOnce).toEqual([false, false, false]);
    const answers = (await begin(PAGE, 20_000).received).split("HTTP/1.1 429").length;
    expect(answers).toBeLessThan(20_000);
  });

  it("is served again when it was told, and saves up no more than seven seconds' worth", () => {
    const allowance = new Allowance(0.1);
    allowance.charge(700, 3_600_000);
    expect(allowance.isOverdrawn(3_600_000)).toBe(false);
    allowance.charge(250, 3_600_000);
    expect(allowance.retryAfterSeconds(3_600_000)).toBe(3);
    expect([3_602_000, 3_603_000].map((nowMs) => allowance.isOverdrawn(nowMs))).toEqual([true, false]);
  });

  it("is first made to rest for most of the time", () => {
    const allowance = new Allowance(0.1);
    allowance.charge(290, 1_000);
    expect(allowance.restMs(1_000)).toBe(0);
    allowance.charge(30, 1_030);
    expect(allowance.restMs(1_030)).toBe(120);
  });

  it("has one of its running reads finished, and the others stopped", async () => {
    const { send, as, stall, arrivalOf, post } = await start();
    await post(1);
    const timing = vi.spyOn(Allowance.prototype, "needsTiming").mockReturnValue(true);
    onTestFinished(() => timing.mockRestore());
    const [release, arrived] = [stall(), arrivalOf(4)];
    const reads = Array.from({ length: 4 }, () => send("GET /v1/accounts/bob/followers", { as }));
    await arrived;
    const overdrawn = vi.spyOn(Allowance.prototype, "isOverdrawn").mockReturnValue(true);
    onTestFinished(() => overdrawn.mockRestore());
    release();
    const statuses = (await Promise.all(reads)).map(({ status }) => status);
    expect(statuses).toContain(200);
    expect(statuses).toContain(429);
  });
});

describe("a call is charged", () => {
  it("if it is forbidden, wrong or past the limit on writes", async () => {
    const { send, as, priceOf } = await start({ tokenWritesPerMinute: 1 });
    const json = [{ op: "post" }, { op: "post" }];
    const calls = {
      403: ["GET /v1/status"],
      400: [`GET ${PAGE}?no=1`],
      429: ["POST /v1/batch", json],
    } as const;
    for (const [status, [line, json]] of Object.entries(calls)) {
      const call = async () => expect((await send(line, { as, json })).status).toBe(Number(status));
      expect(await priceOf(call)).toBeGreaterThanOrEqual(PRICES.call + PRICES.failure);
    }
  });

  it("for each write of a batch, for a mark, and for the bytes of its answer", async () => {
    const { send, as, priceOf, post } = await start({ tokenWritesPerMinute: 1_000 });
    await post(40, { text: "x".repeat(LIMITS.textBytes) });
    const batch = { as, json: Array(1_000).fill({ op: "mute", account: "ann", target: "bob" }) };
    const mark = { as, json: { ids: ["1"] } };
    expect(await priceOf(() => send("GET /v1/accounts/bob/posts?limit=40", { as }))).toBeGreaterThan(5);
    expect(await priceOf(() => send("POST /v1/accounts/ann/notifications/read", mark))).toBeGreaterThan(5);
    expect(await priceOf(() => send("POST /v1/batch", batch))).toBeGreaterThan(100);
  });

  it("for the whole of a post that it edits a little", async () => {
    const { send, as, priceOf, post } = await start();
    await post(1, { author: "ann", text: "x".repeat(LIMITS.textBytes), data: 1 });
    const edit = () => send("PATCH /v1/accounts/ann/posts/0", { as, json: { data: null } });
    expect(await priceOf(edit)).toBeGreaterThan(LIMITS.textBytes * PRICES.storedByte);
  });

  it("for the audiences that its write is checked against, and for a stream's catching up", async () => {
    const { send, as, priceOf, engine, begin } = await start();
    const { newer } = (await send(`GET ${PAGE}`)).json;
    const link = (at: number) => ({ author: `link${at}`, externalId: "link" });
    await engine.writes.batch(
      Array.from({ length: 200 }, (_, at) => ({
        op: "post",
        ...link(at),
        replyTo: at > 0 ? link(at - 1) : null,
      })),
    );
    const like = () => send("PUT /v1/accounts/link199/posts/link/reactions/like/ann", { as });
    expect(await priceOf(like)).toBeGreaterThan(5);

    const spend = vi.spyOn(Meter.prototype, "spend");
    onTestFinished(() => spend.mockRestore());
    begin(`${PAGE}/live?cursor=${newer}`);
    await waitUntil("a charge", () => spend.mock.calls.length > 0);
    expect(spend).toHaveBeenCalledWith("ann", expect.any(Number));
  });
});

/** What holds wherever the work is done, and however the call waits for it. */
function chargesWorkAndNotWaiting(open: typeof start) {
  it("charges the CPU time that a read takes, once one has been slow", async () => {
    // With so small an allowance, the suspicion outlasts any pause of the machine.
    const { send, as, store, post, priceOf } = await open({ tokenWorkPerSecond: "25ms" });
    await post(1);
    const replies = store.posts.newestReplies.bind(store.posts);
    vi.spyOn(store.posts, "newestReplies").mockImplementation((...given) =>
      replies(...given).finally(() => burn(100)),
    );
    const read = () => send("GET /v1/accounts/bob/posts/0/replies", { as });
    expect((await read()).status).toBe(200);
    expect(await priceOf(read)).toBeGreaterThan(90);
  });

  it("does not charge a read for the work of others, or for a database that is slow to answer", async () => {
    const { send, as, store, post, priceOf, stall, arrivalOf } = await open();
    await post(1);
    await send(`GET ${PAGE}`, { as });
    const replies = store.posts.newestReplies.bind(store.posts);
    vi.spyOn(store.posts, "newestReplies").mockImplementation((...given) =>
      replies(...given).finally(() => burn(400)),
    );
    const price = await priceOf(async () => {
      const [release, arrived] = [stall(), arrivalOf(9)];
      const reads = Array.from({ length: 8 }, () => send("GET /v1/accounts/bob/followers", { as }));
      reads.push(send("GET /v1/accounts/bob/posts/0/replies"));
      await arrived;
      await sleep(400);
      release();
      for (const { status } of await Promise.all(reads)) expect(status).toBe(200);
    });
    expect(price).toBeLessThan(300);
  });
}

describe("on SQLite", () => chargesWorkAndNotWaiting(start));

describeWith([postgresServer], "on Postgres, 10 ms away", () => {
  let postgres: Postgres;
  let proxy: TcpProxy;
  let schemas = 0;
  beforeAll(async () => {
    postgres = await startPostgres();
    proxy = await startProxy(postgres.port, 5);
  });
  afterAll(async () => {
    await proxy.close();
    await postgres.stop();
  });
  const startFar = (options = {}) =>
    start({
      ...options,
      databaseUrl: postgres.url.replace(`:${postgres.port}`, `:${proxy.port}`),
      databaseSchema: `far${++schemas}`,
    });

  chargesWorkAndNotWaiting(startFar);

  it("lets an app start cold with 20 calls at once, scroll fast and poll", async () => {
    const { send, as, post } = await startFar();
    await post(1_000, { text: "Hello", notify: ["ann"] });
    await send("PUT /v1/accounts/ann/following/bob");
    const paths = [
      "timeline?order=ranked",
      "notifications",
      "following",
      "timeline/live",
      "timeline?include=reactions",
    ];
    const read = async (path: string) => {
      const { status, json } = await send(`GET /v1/accounts/ann/${path}`, { as });
      expect(status).toBe(200);
      return json;
    };
    await Promise.all(Array.from({ length: 20 }, (_, at) => read(paths[at % paths.length])));
    for (let cursor = ""; cursor !== null; ) {
      const [page] = await Promise.all([read(`timeline?limit=40&cursor=${cursor}`), read("notifications")]);
      cursor = page.next;
    }
  });
});

describe("one account's calls in flight", () => {
  it("run a few at a time, wait up to a bound, and past that get 429", async () => {
    const { send, sign, as, stall, engine, limited } = await start({ tokenWorkPerSecond: "10s" });
    const [timeline, release] = [vi.spyOn(engine.reads, "timeline"), stall()];
    const taken = IN_FLIGHT.running + IN_FLIGHT.waiting;
    const reads = Array.from({ length: taken + 5 }, () => send(`GET ${PAGE}`, { as }));
    await waitUntil("refusals", () => limited.calls === 5);
    reads.push(send("GET /v1/accounts/bob/timeline", { as: sign({ account: "bob" }) }));
    await waitUntil("another account's read", () => timeline.mock.calls.some(([name]) => name === "bob"));
    expect(timeline).toHaveBeenCalledTimes(IN_FLIGHT.running + 1);
    release();
    const answers = (await Promise.all(reads)).map(
      ({ status, headers }) => `${status} ${headers.get("retry-after")}`,
    );
    expect(answers.sort()).toEqual([...Array(taken + 1).fill("200 null"), ...Array(5).fill("429 1")]);
  });

  it("may be all the writes of a minute", async () => {
    const { send, as } = await start();
    const posts = Array.from({ length: 120 }, () => send("POST /v1/posts", { as, json: { text: "Hello" } }));
    expect(new Set((await Promise.all(posts)).map(({ status }) => status))).toEqual(new Set([201]));
  });

  it("leave room for others' large bodies", async () => {
    const { send, as, url, arrivalOf } = await start();
    const head = `authorization: Bearer ${as}\r\ncontent-type: application/json\r\ncontent-length: ${LIMITS.requestBytes}`;
    const arrived = arrivalOf(IN_FLIGHT.running);
    const slow = Array.from({ length: IN_FLIGHT.running }, () => openSocket(url).socket);
    for (const socket of slow) socket.write(`POST /v1/batch HTTP/1.1\r\n${head}\r\n\r\n[`);
    await arrived;
    const json = Array(10).fill({ op: "post", author: "bob", text: "x".repeat(LIMITS.textBytes) });
    expect((await send("POST /v1/batch", { json })).status).toBe(200);
    for (const socket of slow) socket.destroy();
    expect((await send("POST /v1/posts", { as, json: { text: "Hello" } })).status).toBe(201);
  });

  it("wait while it leaves large answers unread, so that others' have room", async () => {
    const { send, as, begin, post, engine, arrivalOf } = await start({ tokenWorkPerSecond: "10s" });
    await post(130, { text: "x".repeat(LIMITS.textBytes) });
    const [page, posts] = ["/v1/accounts/bob/posts?limit=200", vi.spyOn(engine.reads, "posts")];
    const arrived = arrivalOf(20);
    const sockets = Array.from({ length: 20 }, () => begin(page).socket.pause());
    await arrived;
    await waitUntil("answers", () => sockets.filter(({ bytesRead }) => bytesRead > 0).length >= 2);
    expect((await send(`GET ${page}`)).status).toBe(200);
    expect(posts.mock.calls.length).toBeLessThan(IN_FLIGHT.running + 4);
    for (const socket of sockets) socket.destroy();
    expect((await send(`GET ${PAGE}`, { as })).status).toBe(200);
  });

  it("do not include its open streams", async () => {
    const { send, as, begin, engine } = await start();
    for (let opened = 0; opened < 20; opened++) begin(`${PAGE}/live`);
    await waitUntil("the streams", () => engine.streams.count === 20);
    expect((await send(`GET ${PAGE}`, { as })).status).toBe(200);
    const { status, headers } = await send(`GET ${PAGE}/live`, { as });
    expect([status, headers.get("retry-after")]).toEqual([429, "1"]);
  });
});

describe("when its caller has gone", () => {
  it("a call that waits is never started, though it was pipelined, and gives up its place", async () => {
    const { send, as, begin, stall, engine, arrivalOf, app } = await start();
    const [timeline, release, arrived] = [vi.spyOn(engine.reads, "timeline"), stall(), arrivalOf(60)];
    const connections = Array.from({ length: 20 }, () => begin(PAGE, 3));
    await arrived;
    for (const { socket } of connections) socket.destroy();
    await waitUntil(
      "the hang-ups",
      () => new Promise((tell) => app.server.getConnections((_, open) => tell(open === 0))),
    );
    release();
    expect((await send("GET /v1/accounts/ann", { as })).status).toBe(200);
    expect(timeline.mock.calls.length).toBeLessThanOrEqual(IN_FLIGHT.running);

    timeline.mockClear();
    const releaseAgain = stall();
    for (let begun = 0; begun < IN_FLIGHT.running; begun++) begin(PAGE);
    await waitUntil("every place to be free", () => timeline.mock.calls.length === IN_FLIGHT.running);
    releaseAgain();
  });

  it.each(["a token", "the admin key"])(
    "a long read with %s stops, and is no server error",
    async (caller) => {
      const { send, as, adminKey, url, post, store, engine } = await start();
      await post(5_000, { text: "Hello" });
      const { socket, received } = openSocket(url);
      const newest = store.posts.newest.bind(store.posts);
      const stretches = vi.spyOn(store.posts, "newest").mockImplementation(async (...given) => {
        socket.destroy();
        await received;
        await send("GET /healthz");
        return newest(...given);
      });
      const bearer = caller === "a token" ? as : adminKey;
      socket.write(
        `GET /v1/accounts/bob/posts?types=rare HTTP/1.1\r\nauthorization: Bearer ${bearer}\r\n\r\n`,
      );
      const { failures } = engine.operations.requests.routes.get("GET /v1/accounts/{id}/posts");
      await waitUntil("the read to end", () => failures.size > 0);
      expect([...failures]).toEqual([[499, 1]]);
      expect(stretches).toHaveBeenCalledTimes(1);
    },
  );
});

it("the OpenAPI document has 429 and its Retry-After on every route that a token may call", async () => {
  const { paths } = (await (await start()).send("GET /openapi.json")).json;
  for (const { path, method, access } of ROUTES) {
    const headers = paths[path][method.toLowerCase()].responses[429]?.headers;
    expect(Object.keys(headers ?? {}), path).toEqual(access === "admin" ? [] : ["Retry-After"]);
  }
});

it("the benchmark of one token's worst tries every route", () => {
  const landmarks = { longAgo: "", seenUpTo: "", notifications: [], ids: { popular: "1", chained: "2" } };
  const tried = attacks(landmarks).flatMap(({ requests }) => requests);
  for (const { method, path } of ROUTES) {
    const pattern = new RegExp(`^${path.replace(PATH_PARAM, "[^/?]+")}(\\?|$)`);
    expect(
      tried.some((request) => request.method === method && pattern.test(request.path)),
      path,
    ).toBe(true);
  }
});
