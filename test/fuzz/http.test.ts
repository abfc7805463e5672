import { expect, it } from "vitest";
import { encodeBookmark, encodeCursor } from "../../src/model/cursor.js";
import { LIMITS } from "../../src/model/limits.js";
import { TOP } from "../../src/model/post-id.js";
import { pick, seeded } from "../../src/workload/random.js";
import { ACCOUNTS } from "../formats/community.js";
import { mutate, SCALE, SEED } from "./mutate.js";
import { encode, Requests } from "./requests.js";
import { onEachDatabase } from "./targets.js";

const EDGES = [0n, 1n, 2n ** 31n, 2n ** 53n - 1n, TOP - 1n, TOP];

onEachDatabase((target) => {
  it("takes or refuses any cursor on any list, and shows no more for it", async () => {
    const [{ server, posts }, random] = [target, seeded(SEED)];
    const own = [
      "timeline",
      "posts",
      "followers",
      "following",
      "requests",
      "mutes",
      "blocks",
      "notifications",
    ];
    const lists = [
      ...own.map((list) => `/v1/accounts/cyd/${list}?limit=1`),
      ...["order=ranked", "group=stories"].map((view) => `/v1/accounts/cyd/timeline?limit=2&${view}`),
      ...["replies", "reactions"].map((list) => `/v1/posts/${posts[0]}/${list}?limit=1`),
      "/v1/accounts/dee/posts?limit=1",
    ];
    const cursors = EDGES.flatMap((place) => [
      ...(["olderPosts", "olderEntries", "newer"] as const).map((kind) => encodeCursor(kind, place)),
      // These name posts that the reader may not see.
      encodeBookmark({ below: place, ids: posts.map(BigInt) }),
    ]);
    for (const list of lists) {
      const { next, newer } = (await server.send(`GET ${list.replace("cyd", "ada")}`)).json;
      cursors.push(...[next, newer].filter(Boolean));
    }
    const as = server.sign({ account: "cyd" });
    const statuses = new Set<number>();
    for (const list of [...lists, "/v1/accounts/cyd/timeline/live?replies=true"]) {
      const mutants = Array.from({ length: 15 * SCALE }, () =>
        mutate(random, Buffer.from(pick(random, cursors))),
      );
      const tries = [...new Set(cursors), ...mutants].map(async (cursor) => {
        const line = `GET ${list}&cursor=${encode(cursor)}`;
        const { status, text } = await server.send(line, { as });
        statuses.add(status);
        expect([200, 400, 403, 404], `${line} ${text}`).toContain(status);
        expect(text, line).not.toMatch(/A quote|Tab\\t|Soon gone/);
      });
      await Promise.all(tries);
    }
    expect([...statuses]).toEqual(expect.arrayContaining([200, 400]));
  });

  it("answers every route of the OpenAPI document without a fault of its own", async () => {
    const [{ server, posts }, random] = [target, seeded(SEED)];
    const document = (await server.send("GET /openapi.json")).json;
    const requests = new Requests(random, document, posts);
    const operations = Object.entries(document.paths).flatMap(([template, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        template,
        method: method.toUpperCase(),
        operation,
      })),
    );
    // Last, so that the others have something to work on.
    operations.sort((a, b) => Number(a.method === "DELETE") - Number(b.method === "DELETE"));
    const succeeded = new Set<unknown>();
    for (const { template, method, operation } of operations) {
      const tries = Array.from({ length: (operation.requestBody ? 60 : 20) * SCALE }, () => ({
        ...requests.of(template, operation),
        as: random() < 0.2 ? server.sign({ account: pick(random, ACCOUNTS), scope: "write" }) : undefined,
      }));
      for (const { path, body, as } of tries) {
        const { status, text } = await server.send(`${method} ${path}`, { body, as });
        expect(status, `${method} ${path} ${body} ${server.logLines.at(-1)}`).toBeLessThan(500);
        if (status >= 400) expect(JSON.parse(text).detail).toBeTruthy();
        else succeeded.add(operation);
      }
    }
    expect(succeeded.size).toBeGreaterThan(0.8 * operations.length);
    expect(server.logLines.filter((line) => JSON.parse(line).level >= 40)).toEqual([]);
  });

  it("refuses the largest input past each limit before parsing it", async () => {
    const many = (item: string) =>
      `[${`${item},`.repeat((LIMITS.requestBytes - 100) / (item.length + 1))}${item}]`;
    for (const [line, body] of [
      ["POST /v1/batch", many("{}")],
      ["POST /v1/posts", `{"author":"a","feeds":${many("{}")}}`],
      ["POST /v1/posts", `{"author":"a","data":${many("0")}}`],
      ["POST /v1/tokens", `{"account":"a","feeds":${many('""')}}`],
      ["POST /v1/accounts/a/notifications/read", `{"ids":${many("0")}}`],
      ["POST /v1/dead-letters/replay", `{"ids":${many('""')}}`],
      ["POST /v1/verify", `{"accounts":${many("[]")}}`],
      ["POST /v1/posts", `{${Array.from({ length: 300_000 }, (_, at) => `"k${at}":0`)}}`],
    ]) {
      const { status, text } = await target.server.send(line, { body });
      expect([status, text], line).toEqual([400, expect.stringContaining("which no field takes")]);
    }
  });
});
