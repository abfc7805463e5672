import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { LIMITS } from "../../src/model/limits.js";
import { openSocket, startServer, type TestServer } from "./support.js";

const POST = "POST /v1/posts";
const TIMELINE = "GET /v1/accounts/a/timeline";
const valid = { author: "a", text: "private words" };
const nested = (depth) => `{"author":"a","data":${"[".repeat(depth)}${"]".repeat(depth)}}`;
const typed = (type) => ({ json: valid, headers: { "content-type": type } });
const INVALID = [400, "invalid_input"];
const MEDIA = [415, "unsupported_media_type"];

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

describe("a bad request is named, and changes nothing", () => {
  it.each([
    ["cut-off JSON", POST, { body: '{"author":"a",' }, INVALID, /not valid JSON.*position 14/],
    [
      "a bare word",
      POST,
      { body: '{"author":"a","text":private words and more}' },
      INVALID,
      /not valid JSON/,
    ],
    ["Latin-1", POST, { body: Buffer.from('{"author":"café"}', "latin1") }, INVALID, /not valid UTF-8/],
    ["no body", POST, {}, INVALID, /must be an object/],
    ["an array", POST, { json: [valid] }, INVALID, /must be an object/],
    ["a misspelt field", POST, { json: { auther: "a" } }, INVALID, /no field "auther"/],
    ["another write in a post", POST, { json: { ...valid, op: "follow" } }, INVALID, /no field "op"/],
    ["an inexact id", POST, { body: '{"author":9007199254740993}' }, INVALID, /too large to be exact/],
    ["data a little too deep", POST, { body: nested(33) }, INVALID, /^data must be nested at most 32/],
    ["a million levels", POST, { body: nested(1_000_000) }, INVALID, /^The body is nested too deeply/],
    [
      "too many bytes",
      POST,
      { body: " ".repeat(LIMITS.requestBytes * 3) },
      [413, "too_large"],
      /4194304 bytes/,
    ],
    ["a form", POST, typed("application/x-www-form-urlencoded"), MEDIA, /application\/json/],
    ["plain text", POST, typed("text/plain"), MEDIA, /application\/json/],
    ["a broken type", POST, typed("json"), MEDIA, /application\/json/],
    ["gzip", POST, { json: valid, headers: { "content-encoding": "gzip" } }, MEDIA, /Content-Encoding/],
    ["a query on a write", `${POST}?dryRun=1`, { json: valid }, INVALID, /no query parameter "dryRun"/],
    ["a body on a follow", "PUT /v1/accounts/a/following/b", { json: { x: 1 } }, INVALID, /takes no body/],
    [
      "another account in an edit",
      "PATCH /v1/accounts/a",
      { json: { account: "b", data: 1 } },
      INVALID,
      /no field "account"/,
    ],
    ["a batch without writes", "POST /v1/batch", { json: {} }, INVALID, /^writes/],
    ["a misspelt batch", "POST /v1/batch", { json: { write: [] } }, INVALID, /no field "write"/],
    ["an unknown parameter", `${TIMELINE}?limt=5`, {}, INVALID, /"limt".*limit, cursor/],
    ["__proto__ as a parameter", `${TIMELINE}?__proto__=5`, {}, INVALID, /"__proto__"/],
    ["a repeated parameter", `${TIMELINE}?limit=5&limit=5`, {}, INVALID, /limit is given more than once/],
    ["a limit in hex", `${TIMELINE}?limit=0x10`, {}, INVALID, /^limit must be a whole number/],
    ["a limit too high", `${TIMELINE}?limit=201`, {}, INVALID, /^limit must be a whole number/],
    ["a made-up cursor", `${TIMELINE}?cursor=x`, {}, [400, "invalid_cursor"], /cursor/],
    ["a bad escape in a query", `${TIMELINE}?types=%ff`, {}, INVALID, /query is not percent-encoded/],
    [
      "a bad escape in a path",
      "PUT /v1/accounts/100%/following/b",
      {},
      INVALID,
      /path is not percent-encoded/,
    ],
    ["Latin-1 in a path", "PUT /v1/accounts/caf%E9/following/b", {}, INVALID, /path is not percent-encoded/],
    ["a NUL in a path", "PUT /v1/accounts/a%00/following/b", {}, INVALID, /control characters/],
    ["an empty name", "PUT /v1/accounts/a/following/", {}, INVALID, /must not be empty/],
    ["a long name", `PUT /v1/accounts/${"x".repeat(5000)}/following/b`, {}, INVALID, /at most 256 bytes/],
    ["an unknown route", "POST /v1/post?a=b", { body: "{" }, [404, "not_found"], /no route \/v1\/post$/],
    ["a method of another protocol", "PROPFIND /v1/posts", {}, [405, "method_not_allowed"], /takes POST/],
    [
      "a wrong method",
      "POST /v1/accounts/a/following/b",
      {},
      [405, "method_not_allowed"],
      /GET, HEAD, PUT, DELETE/,
    ],
    [
      "no key, before its body is read",
      POST,
      { as: null, body: "{" },
      [401, "unauthorized"],
      /Authorization: Bearer/,
    ],
  ])("%s", async (_, line, options, [status, code], detail) => {
    const response = await server.send(line, options);
    expect([response.status, response.type]).toEqual([status, "application/problem+json"]);
    expect(response.json).toMatchObject({ status, code, detail: expect.stringMatching(detail) });
    expect(response.text).not.toContain("priv");
    expect(await server.contents()).toEqual([]);
    expect(server.logLines).toEqual([]);
  });

  it.each([
    ["what is not HTTP", "hello\r\n\r\n", 400, "invalid_input"],
    ["a space in a path", "GET /v1/accounts/a b HTTP/1.1\r\n\r\n", 400, "invalid_input"],
    ["huge headers", `GET / HTTP/1.1\r\nx: ${"x".repeat(65_540)}\r\n\r\n`, 431, "too_large"],
    ["an odd Expect", "PUT / HTTP/1.1\r\nexpect: more\r\nconnection: close\r\n\r\n", 417, "invalid_input"],
  ])("%s", async (_, request, status, code) => {
    const { socket, received } = openSocket(server.url);
    socket.write(request);
    const text = await received;
    expect(text).toMatch(new RegExp(`^HTTP/1.1 ${status} .*content-type: application/problem\\+json`, "s"));
    expect(JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1))).toMatchObject({
      status,
      code,
    });
  });
});
