import { expect, it } from "vitest";
import { STREAMS_PER_TOKEN_ACCOUNT } from "../../src/engine/features/live/streams.js";
import { cacheBudgets, divideAmongProcesses } from "../../src/settings/budgets.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { waitUntil } from "../support/servers/process.js";
import { serveGroup } from "./support.js";

const MB = 1024 * 1024;
const LIVE = "GET /v1/accounts/ann/timeline/live";

it("gives an account all its writes on one connection, and no more on two at once", async () => {
  const server = await serveGroup({ tokenWritesPerMinute: 2 });
  const [one, other] = await server.children();
  const [ann, bob] = [await server.tokenOf("ann"), await server.tokenOf("bob")];
  const statuses = [];
  for (const child of [one, one, other, one])
    statuses.push((await child.send("POST /v1/posts", { as: ann, body: { author: "ann" } })).status);
  expect(statuses).toEqual([201, 201, 429, 429]);

  const body = { writes: Array(2).fill({ op: "post", author: "bob" }) };
  const answers = await Promise.all(
    [one, other].map((child) => child.send("POST /v1/batch", { as: bob, body })),
  );
  expect(answers.sort((a, b) => a.status - b.status)).toMatchObject([
    { status: 200 },
    {
      status: 429,
      json: { code: "rate_limited" },
      headers: { "retry-after": expect.stringMatching(/^\d\d$/) },
    },
  ]);
  expect(await one.scrape()).toMatchObject({ 'http_limited_total{limit="writes"}': 3 });
});

it("has an account owe in every child the work that it had done in one", async () => {
  const server = await serveGroup({ tokenWorkPerSecond: "1ms" });
  const [one, other] = await server.children();
  const [ann, bob] = [await server.tokenOf("ann"), await server.tokenOf("bob")];
  // This body costs over a minute's allowance.
  await one.send("POST /v1/posts", { as: ann, body: { author: "ann", text: "x".repeat(3.5 * MB) } });
  const refusal = await waitUntil("the other child to refuse", async () => {
    const answer = await other.send("GET /v1/accounts/ann/timeline", { as: ann });
    return answer.status === 429 && answer;
  });
  // Its own pages could have overdrawn it only by a little.
  expect(Number(refusal.headers["retry-after"])).toBeGreaterThan(20);
  expect((await other.send("GET /v1/accounts/bob/timeline", { as: bob })).status).toBe(200);
});

it("serves a token's pages while the parent is stopped", async () => {
  const server = await serveGroup();
  const [[child], as] = [await server.children(), await server.tokenOf("ann")];
  server.child.kill("SIGSTOP");
  for (let count = 0; count < 50; count++)
    expect((await child.send("GET /v1/accounts/ann/timeline", { as })).status).toBe(200);
});

it("counts an account's streams in all children, and frees those that close or die with one", async () => {
  const server = await serveGroup({ tokenWorkPerSecond: "10s" });
  const as = await server.tokenOf("ann");
  const [doomed] = await server.children();
  const open = async (connection = server.connect()) =>
    (await connection.open(LIVE, { as })).on("error", () => {});
  const isOpened = async () => (await open()).statusCode === 200;
  await open(doomed);
  const streams = await Promise.all(Array.from({ length: STREAMS_PER_TOKEN_ACCOUNT + 4 }, () => open()));
  const opened = streams.filter(({ statusCode }) => statusCode === 200);
  expect(opened).toHaveLength(STREAMS_PER_TOKEN_ACCOUNT - 1);
  expect(await server.connect().scrape()).toMatchObject({ open_streams: STREAMS_PER_TOKEN_ACCOUNT });

  opened[0].destroy();
  await waitUntil("a closed stream's place", isOpened);
  expect((await open()).statusCode).toBe(429);
  process.kill(doomed.pid, "SIGKILL");
  await waitUntil("the death to be logged", () => server.output.stderr.includes("will be replaced"));
  expect(await isOpened()).toBe(true);
});

it("divides the server's streams among its children, and frees the place of one that is refused", async () => {
  const server = await serveGroup({ maxStreams: 2, tokenWorkPerSecond: "10s" });
  const as = await server.tokenOf("ann");
  for (const child of await server.children())
    expect((await child.open(LIVE)).on("error", () => {}).statusCode).toBe(200);
  for (let count = 0; count <= STREAMS_PER_TOKEN_ACCOUNT; count++)
    expect((await server.connect().send(LIVE, { as })).status).toBe(503);
});

it.each([{}, { inboxMemory: "300MB", postCacheMemory: "60MB" }])(
  "divides every cache's budget, given %o",
  (parts) => {
    const settings = resolveSettings({ processes: 3, ...parts }, {});
    const divided = cacheBudgets(divideAmongProcesses(settings));
    for (const [cache, bytes] of Object.entries(cacheBudgets(settings)))
      expect(divided[cache]).toBeCloseTo(bytes / 3, -1);
  },
);
