import { createHmac } from "node:crypto";
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { loadCredentials } from "../../src/auth/credentials.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { startServer, type TestServer } from "./support.js";

const KEY = "k".repeat(32);
const SECRET = "s".repeat(32);
const POSTGRES = "postgres://127.0.0.1/unused";

const load = (options) => loadCredentials(resolveSettings(options, {}));
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const claimsOf = (token) => JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

/** As the manual describes, with no JWT library. */
function jwt(claims, secret, alg = "HS256") {
  const input = `${encode({ alg, typ: "JWT" })}.${encode(claims)}`;
  return `${input}.${createHmac(`sha${alg.slice(2)}`, secret)
    .update(input)
    .digest("base64url")}`;
}

async function folder() {
  const path = await mkdtemp(join(tmpdir(), "fanline-key-"));
  onTestFinished(() => rm(path, { recursive: true }));
  return path;
}

describe("the admin key", () => {
  it("is made once, however many ask at once, and only its owner can read it", async () => {
    const dataDir = join(await folder(), "new");
    const all = await Promise.all(Array.from({ length: 20 }, () => load({ dataDir })));
    const file = join(dataDir, "admin.key");
    const kept = (await readFile(file, "utf8")).trim();
    expect(kept).toMatch(/^[0-9a-f]{64}$/);
    for (const one of all) expect(one).toMatchObject({ adminKey: kept, adminKeyFile: file });
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    expect(await readdir(dataDir)).toEqual(["admin.key"]);
  });

  it("is not written when it is given", async () => {
    const dataDir = await folder();
    expect(await load({ dataDir, adminKey: KEY })).toMatchObject({ adminKey: KEY, adminKeyFile: undefined });
    expect(await readdir(dataDir)).toEqual([]);
  });

  it("is read from a file that an editor saved, and refused if it is short", async () => {
    const dataDir = await folder();
    await writeFile(join(dataDir, "admin.key"), `\ufeff${KEY}\r\n`);
    expect((await load({ dataDir })).adminKey).toBe(KEY);
    await writeFile(join(dataDir, "admin.key"), "");
    await expect(load({ dataDir })).rejects.toThrow(/admin.key must hold 32 characters.*delete it/);
  });

  it("is required with Postgres, though a token secret alone can sign", async () => {
    await expect(load({ databaseUrl: POSTGRES })).rejects.toThrow(/set FANLINE_ADMIN_KEY/);
    const signer = await load({ databaseUrl: POSTGRES, tokenSecret: SECRET });
    expect(() => signer.identifier()).toThrow(/set FANLINE_ADMIN_KEY/);
    const identify = (await load({ databaseUrl: POSTGRES, tokenSecret: SECRET, adminKey: KEY })).identifier();
    expect(identify(signer.signToken({ account: 7 }))).toMatchObject({ account: "7", scope: "read" });
  });
});

describe("tokens", () => {
  const secret = createHmac("sha256", KEY).update("fanline token secret").digest("hex");
  const good = { sub: "alice", exp: inSeconds(3600) };
  let server: TestServer;
  const read = (as, headers?) => server.send("GET /v1/accounts/alice/timeline", { as, headers });
  beforeAll(async () => {
    server = await startServer({ adminKey: KEY });
  });
  afterEach(() => vi.useRealTimers());
  afterAll(() => server.stop());

  it("can be signed elsewhere with the derived secret, and only read by default", async () => {
    const as = jwt({ ...good, iss: "app", iat: inSeconds(5) }, secret);
    expect((await read(as)).status).toBe(200);
    expect((await read(null, { authorization: `bearer  ${as}` })).status).toBe(200);
    expect((await server.send("PUT /v1/accounts/alice/following/bob", { as })).status).toBe(403);
  });

  it.each([
    { aud: "fanline" },
    { aud: ["mail", "fanline"] },
    { iat: 0 },
    { nbf: inSeconds(-1) },
    { exp: 253_402_300_799 },
  ])("are accepted with %j", async (claims) =>
    expect((await read(jwt({ ...good, ...claims }, secret))).status).toBe(200),
  );

  it("name Fanline as their audience, so that another service can refuse them", () => {
    expect(claimsOf(server.sign({ account: "alice" })).aud).toBe("fanline");
  });

  const [head, , signature] = jwt(good, secret).split(".");
  it.each([
    ["another secret", jwt(good, SECRET), /signature/],
    ["the admin key as secret", jwt(good, KEY), /signature/],
    ["changed claims", `${head}.${encode({ ...good, scope: "write" })}.${signature}`, /signature/],
    ["no signature", `${head}.${encode(good)}.`, /signature/],
    ["alg none", `${encode({ alg: "none" })}.${encode(good)}.`, /signature/],
    ["HS512", jwt(good, secret, "HS512"), /algorithm/],
    ["no exp", jwt({ sub: "alice" }, secret), /exp is required/],
    ["exp as text", jwt({ ...good, exp: "9999999999" }, secret), /exp must be a number/],
    ["a past exp", jwt({ ...good, exp: inSeconds(-1) }, secret), /expired/],
    ["a future nbf", jwt({ ...good, nbf: inSeconds(600) }, secret), /active/],
    ["exp in milliseconds", jwt({ ...good, exp: good.exp * 1000 }, secret), /exp must be in seconds/],
    ["iat in milliseconds", jwt({ ...good, iat: Date.now() }, secret), /iat must be in seconds/],
    ["nbf in milliseconds", jwt({ ...good, nbf: Date.now() }, secret), /nbf must be in seconds/],
    ["iat an hour ahead", jwt({ ...good, iat: inSeconds(3600) }, secret), /iat is in the future/],
    [
      "iat_ms in microseconds",
      jwt({ ...good, iat_ms: Date.now() * 1000 }, secret),
      /iat_ms is in the future/,
    ],
    ["another service's aud", jwt({ ...good, aud: "billing" }, secret), /aud must name "fanline"/],
    ["only other services in aud", jwt({ ...good, aud: ["billing", "mail"] }, secret), /aud must name/],
    ["no sub", jwt({ exp: good.exp }, secret), /sub is required/],
    ["an unknown scope", jwt({ ...good, scope: "admin" }, secret), /scope/],
    ["feeds as text", jwt({ ...good, feeds: "tag:cats" }, secret), /feeds/],
    ["nearly the admin key", `${KEY.slice(1)}j`, /admin key/],
    ["the key's length, but not in bytes", `${KEY.slice(1)}é`, /admin key/],
  ])("are refused with %s", async (_, token, detail) => {
    expect((await read(jwt(good, secret))).status).toBe(200);
    for (const { status, json, headers } of [await read(token), await read(token)]) {
      expect([status, json.code, headers.get("www-authenticate")]).toEqual([401, "unauthorized", "Bearer"]);
      expect(json.detail).toMatch(detail);
    }
  });

  it("expire even after they were accepted", async () => {
    const token = server.sign({ account: "alice", expiresIn: "10m" });
    expect((await read(token)).status).toBe(200);
    vi.useFakeTimers({ toFake: ["Date"], now: claimsOf(token).exp * 1000 });
    expect((await read(token)).json).toMatchObject({ status: 401, detail: "The token has expired" });
  });

  it("last an hour, or the seconds or duration asked for", () => {
    vi.useFakeTimers({ toFake: ["Date"], now: 0 });
    const expiry = (expiresIn) => claimsOf(server.sign({ account: "a", expiresIn })).exp;
    expect([undefined, 90, "90", "15m", "2 days"].map(expiry)).toEqual([3600, 90, 90, 900, 172_800]);
    for (const bad of [0, -5, "", "soon", "-1h", 1e300]) expect(() => expiry(bad)).toThrow(/^expiresIn must/);
  });

  it("are not signed for a lifetime that looks like milliseconds", () => {
    vi.useFakeTimers({ toFake: ["Date"], now: 0 });
    const expiry = (expiresIn) => claimsOf(server.sign({ account: "a", expiresIn })).exp;
    for (const bad of [900_000, "900000"]) expect(() => expiry(bad)).toThrow(/write "15m", or "900000s"/);
    expect(() => expiry(1_800_000_000_123)).toThrow(/^expiresIn must be how long/);
    const usual = [86_400, 7 * 86_400, 30 * 86_400, 365 * 86_400];
    expect([...usual, "900000s"].map(expiry)).toEqual([...usual, 900_000]);
  });

  it("fit in a request at their largest", async () => {
    const feeds = Array.from({ length: 100 }, (_, at) => String(at).padEnd(256, "x"));
    expect((await read(server.sign({ account: "alice", feeds }))).status).toBe(200);
  });
});
