import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { Meter } from "../../../src/http/meter/meter.js";
import { PRICES } from "../../../src/http/meter/prices.js";
import { LIMITS } from "../../../src/model/limits.js";
import { feedsOf } from "../../support/calls.js";
import { describeWith } from "../../support/servers/available.js";
import { type Postgres, postgresServer, startPostgres } from "../../support/servers/postgres.js";
import { waitUntil } from "../../support/servers/process.js";
import { startProxy, type TcpProxy } from "../../support/servers/proxy.js";

import { burn, PAGE, start } from "./support.js";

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
    await feedsOf(engine).batch(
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
