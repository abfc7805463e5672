import { afterEach, describe, expect, it, vi } from "vitest";
import { OPERATIONS_BY_NAME } from "../../../src/engine/assemble.js";
import { IN_FLIGHT } from "../../../src/http/meter/account-calls.js";
import { LIMITS } from "../../../src/model/limits.js";
import { waitUntil } from "../../support/servers/process.js";
import { openSocket } from "../support.js";

import { PAGE, start } from "./support.js";

// Every server shares the operations that these tests watch.
afterEach(() => vi.restoreAllMocks());

describe("one account's calls in flight", () => {
  it("run a few at a time, wait up to a bound, and past that get 429", async () => {
    const { send, sign, as, stall, limited } = await start({ tokenWorkPerSecond: "10s" });
    const [timeline, release] = [vi.spyOn(OPERATIONS_BY_NAME.timeline, "run"), stall()];
    const taken = IN_FLIGHT.running + IN_FLIGHT.waiting;
    const reads = Array.from({ length: taken + 5 }, () => send(`GET ${PAGE}`, { as }));
    await waitUntil("refusals", () => limited.calls === 5);
    reads.push(send("GET /v1/accounts/bob/timeline", { as: sign({ account: "bob" }) }));
    await waitUntil("another account's read", () =>
      timeline.mock.calls.some(([, , { account }]) => account === "bob"),
    );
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
    const { send, as, begin, post, arrivalOf } = await start({ tokenWorkPerSecond: "10s" });
    await post(130, { text: "x".repeat(LIMITS.textBytes) });
    const [page, posts] = ["/v1/accounts/bob/posts?limit=200", vi.spyOn(OPERATIONS_BY_NAME.posts, "run")];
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
    await waitUntil("the streams", () => engine.services.streams.count === 20);
    expect((await send(`GET ${PAGE}`, { as })).status).toBe(200);
    const { status, headers } = await send(`GET ${PAGE}/live`, { as });
    expect([status, headers.get("retry-after")]).toEqual([429, "1"]);
  });
});

describe("when its caller has gone", () => {
  it("a call that waits is never started, though it was pipelined, and gives up its place", async () => {
    const { send, as, begin, stall, arrivalOf, app } = await start();
    const [timeline, release, arrived] = [
      vi.spyOn(OPERATIONS_BY_NAME.timeline, "run"),
      stall(),
      arrivalOf(60),
    ];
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
      const { failures } = engine.services.monitor.requests.routes.get("GET /v1/accounts/{id}/posts");
      await waitUntil("the read to end", () => failures.size > 0);
      expect([...failures]).toEqual([[499, 1]]);
      expect(stretches).toHaveBeenCalledTimes(1);
    },
  );
});
