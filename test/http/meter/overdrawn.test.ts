import { describe, expect, it, onTestFinished, vi } from "vitest";
import { attacks } from "../../../bench/benchmarks/worst-token/attacks.js";
import { ENDPOINTS } from "../../../src/http/endpoints.js";
import { Allowance, DEBT_MS } from "../../../src/http/meter/allowance.js";
import { LIMITS } from "../../../src/model/limits.js";
import { PATH_PARAM } from "../../../src/model/signature.js";

import { PAGE, start, TOKEN_ROUTES } from "./support.js";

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
    allowance.charge(DEBT_MS.heavy * 0.1 - 10, 1_000);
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

it("the OpenAPI document has 429 and its Retry-After on every route that a token may call", async () => {
  const { paths } = (await (await start()).send("GET /openapi.json")).json;
  for (const { path, method, access } of ENDPOINTS) {
    const headers = paths[path][method.toLowerCase()].responses[429]?.headers;
    expect(Object.keys(headers ?? {}), path).toEqual(access === "admin" ? [] : ["Retry-After"]);
  }
});

it("the benchmark of one token's worst tries every route", () => {
  const landmarks = { longAgo: "", seenUpTo: "", notifications: [], ids: { popular: "1", chained: "2" } };
  const tried = attacks(landmarks).flatMap(({ requests }) => requests);
  for (const { method, path } of ENDPOINTS) {
    const pattern = new RegExp(`^${path.replace(PATH_PARAM, "[^/?]+")}(\\?|$)`);
    expect(
      tried.some((request) => request.method === method && pattern.test(request.path)),
      path,
    ).toBe(true);
  }
});
