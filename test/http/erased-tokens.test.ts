import { createHmac } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { createSigner } from "fast-jwt";
import { expect, it, onTestFinished, vi } from "vitest";
import { APPLICATION } from "../../src/model/principal.js";
import { writeOne } from "../support/calls.js";
import { startServer } from "./support.js";

const adminKey = "k".repeat(32);
const key = createHmac("sha256", adminKey).update("fanline token secret").digest("hex");

/** As an application would sign one: `iat` is in whole seconds, if it is there. */
function signedElsewhere(iat?: number) {
  const claims = { sub: "ann", scope: "write", exp: Math.floor(Date.now() / 1000) + 3600, iat };
  return createSigner({ key, noTimestamp: iat === undefined })(claims);
}

async function start() {
  const server = await startServer({ adminKey });
  onTestFinished(server.stop);
  await server.send("PUT /v1/accounts/ann/following/bob");
  const { id } = (await server.send("POST /v1/posts", { json: { author: "bob", text: "Hello" } })).json;
  const requests: [string, unknown?][] = [
    ["GET /v1/accounts/ann/timeline"],
    ["GET /v1/accounts/ann/timeline/live"],
    ["GET /v1/accounts/ann/notifications"],
    ["GET /v1/accounts/ann"],
    [`GET /v1/posts/${id}`],
    ["GET /v1/posts/1"],
    ["POST /v1/accounts/ann/notifications/read", { ids: ["1"] }],
    ["POST /v1/posts", { author: "ann", text: "Back" }],
    ["PUT /v1/accounts/ann/mutes/bob"],
    ["POST /v1/batch", { writes: [{ op: "react", post: id, kind: "like", account: "ann" }] }],
  ];
  async function verdict(as: string) {
    const refused = [];
    for (const [line, json] of requests) refused.push((await server.send(line, { as, json })).status === 401);
    return refused.every(Boolean) ? "refused" : refused.some(Boolean) ? refused : "accepted";
  }
  return { ...server, verdict, issue: () => server.sign({ account: "ann", scope: "write" }) };
}

it("refuses a token that was issued before its account was erased, though the name is used again", async () => {
  const { send, verdict, issue, contents } = await start();
  const old = [issue(), signedElsewhere(Math.floor(Date.now() / 1000))];
  for (const token of old) expect(await verdict(token)).toBe("accepted");
  await send("DELETE /v1/accounts/ann");
  for (const token of old) expect(await verdict(token)).toBe("refused");
  expect(await contents()).not.toContainEqual(expect.objectContaining({ id: "ann" }));

  const later = [issue(), signedElsewhere(Math.ceil(Date.now() / 1000) + 1)];
  for (const token of later) expect(await verdict(token)).toBe("accepted");
  for (const token of old) expect(await verdict(token)).toBe("refused");
  expect((await send("GET /v1/accounts/ann/timeline", { as: old[0] })).json.detail).toMatch(/erased/);

  await send("DELETE /v1/accounts/ann");
  await send("PUT /v1/accounts/ann/following/bob");
  expect(await verdict(later[0])).toBe("refused");
});

it.each([undefined, 0])(
  "refuses a token whose iat is %s for good, once its name has been erased",
  async (iat) => {
    const { send, verdict } = await start();
    const token = signedElsewhere(iat);
    expect(await verdict(token)).toBe("accepted");
    await send("DELETE /v1/accounts/ann");
    expect(await verdict(token)).toBe("refused");
    await send("PUT /v1/accounts/ann/following/bob");
    expect(await verdict(token)).toBe("refused");
  },
);

it("asks the database nothing about a warm reader's token, even a new one", async () => {
  const { send, issue, engine } = await start();
  const read = async (as) => (await send("GET /v1/accounts/ann/timeline", { as })).status;
  await read(issue());
  const { accounts, erasures } = engine.services.store;
  const spies = [vi.spyOn(erasures, "timesOf"), vi.spyOn(accounts, "byName")];
  await send("DELETE /v1/accounts/stranger");
  expect(await read(signedElsewhere())).toBe(200);
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

it("refuses a token's write that is committed together with the erasure", async () => {
  const { engine } = await start();
  const actor = { account: "ann", scope: "write", feeds: [], issuedAtMs: Date.now() - 1 } as const;
  const [, , written] = await Promise.allSettled([
    writeOne(engine, { op: "erase", account: "ann" }),
    writeOne(engine, { op: "follow", follower: "ann", followee: "bob" }),
    writeOne(engine, { op: "post", author: "ann", text: "Back" }, actor),
  ]);
  expect(written).toMatchObject({ reason: { code: "unauthorized" } });
});

it("goes on refusing it in a database that was moved", async () => {
  const [from, to] = [await start(), await startServer({ adminKey })];
  onTestFinished(to.stop);
  const as = from.issue();
  await from.send("DELETE /v1/accounts/ann");
  await from.send("PUT /v1/accounts/ann/following/bob");
  const records = await from.contents();
  await to.engine.importRecords(APPLICATION, records.slice(0, -1));
  expect((await to.send("GET /v1/accounts/ann/timeline", { as })).status).toBe(200);
  await to.engine.importRecords(APPLICATION, records.slice(-1));
  expect((await to.send("GET /v1/accounts/ann/timeline", { as })).status).toBe(401);
});

it("refuses the token of a later holder of the name, who was erased before writing anything", async () => {
  const { send, verdict, issue, engine, url } = await start();
  await send("DELETE /v1/accounts/ann");
  await setTimeout(2);
  const token = issue();
  const stream = await fetch(`${url}/v1/accounts/ann/timeline/live`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect(stream.status).toBe(200);
  expect(await writeOne(engine, { op: "erase", account: "ann" })).toEqual({ changed: false });
  await send("POST /v1/posts", { json: { author: "ann", text: "Secret", visibility: "followers" } });

  let events = "";
  for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
    events += text;
    expect(events).not.toContain("Secret");
  }
  expect(events).toContain("unauthorized");
  expect(await verdict(token)).toBe("refused");
});
