import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { Turns } from "../../src/engine/features/live/pace.js";
import { feedsOf } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { gate } from "../support/queues.js";
import { waitUntil } from "../support/servers/process.js";
import { startWorld } from "../support/world.js";
import { openStream, presentCursor, watch, writeMany } from "./support.js";

/** A process that has just started, and a cursor from before many of Bob's posts. Ada follows him, and Cy does not. */
async function behind(count: number, text = "words") {
  const { node: writer } = await startWorld(SQLITE);
  await writer.follow("ada", "bob");
  await writer.follow("cy", "ada");
  const cursor = await presentCursor(writer.engine);
  await writeMany(writer.engine, count, () => ({ op: "post", author: "bob", text }));
  await writer.post("ada", "end");
  const { engine, tap } = await writer.restart();
  return { engine, tap, cursor };
}

it("stops a replay when its caller has gone", async () => {
  const { engine, tap, cursor } = await behind(5_000);
  // It keeps the process's history of the log open.
  await openStream(engine, "cy");
  const load = tap.hold("posts.byId", "before");
  const { close } = await openStream(engine, "ada", cursor);
  await load.reached;
  close();
  tap.calls = [];
  load.release();
  const other = await watch(feedsOf(engine), "cy", { cursor });
  await other.until("post end");
  expect(tap.argsOf("posts.byId")).toHaveLength(1);
});

it("replays changes that do not concern a stream from the log alone, which streams read once", async () => {
  const { engine, tap, cursor } = await behind(3_000);
  await (await watch(feedsOf(engine), "cy", { cursor })).until("post end");
  expect((await engine.stats()).postLoads).toBe(1);
  tap.calls = [];
  await (await watch(feedsOf(engine), "cy", { cursor })).until("post end");
  expect(tap.argsOf("log.since")).toEqual([]);
});

it("tells a sink what its replay costs, and lets it wait without holding up another", async () => {
  const { engine, cursor } = await behind(3_000);
  const [charged, paid] = [gate(), gate()];
  const costs: number[] = [];
  const slowed = await openStream(engine, "ada", cursor, {
    spent(ms) {
      costs.push(ms);
      charged.open();
      return paid.opened;
    },
  });
  await charged.opened;
  const other = await openStream(engine, "ada", cursor);
  await waitUntil("the other replay", () => other.frames.length === 3_001);
  expect(costs).toEqual([expect.toSatisfy((ms) => ms > 0)]);
  expect(slowed.frames.length).toBeLessThan(3_001);
  paid.open();
  await waitUntil("the slowed replay", () => slowed.frames.length === 3_001);
});

it("gives turns to accounts, however many streams each has, and lets the event loop go round", async () => {
  const [turns, order] = [new Turns(), [] as string[]];
  async function useUpTurn(account: string) {
    const end = await turns.next(account);
    order.push(account);
    while (performance.now() < turns.untilMs);
    if (account === "modest") void setImmediate().then(() => order.push("request"));
    end();
  }
  await Promise.all(["greedy", "greedy", "greedy", "greedy", "modest"].map(useUpTurn));
  expect(order.slice(0, 3).toSorted()).toEqual(["greedy", "greedy", "modest"]);
  expect(order.slice(3, 5)).toContain("request");
});

it("keeps a few large posts for a loop that has stopped reading, and loads few more", async () => {
  const { engine, cursor } = await behind(300, "x".repeat(60_000));
  const stream = feedsOf(engine).live("ada", { cursor });
  await stream.next();
  await stream.next();
  // By the time that another replay has finished, this one has had as many turns.
  await (await watch(feedsOf(engine), "cy", { cursor })).until("post end");
  expect((await engine.stats()).postLoads).toBeLessThan(40);
  let count = 1;
  for await (const event of stream) if (++count && "post" in event && event.post.text === "end") break;
  expect(count).toBe(301);
});

it("goes on past a large post that is deleted just before its body is loaded", async () => {
  const { engine, tap, cursor } = await behind(1, "x".repeat(60_000));
  const body = tap.hold("posts.byId", "before", { only: ([, mostBytes]) => mostBytes === undefined });
  const ada = await watch(feedsOf(engine), "ada", { cursor });
  await body.reached;
  const [[id]] = tap.argsOf("posts.byId").at(-1) as bigint[][];
  await feedsOf(engine).batch([{ op: "deletePost", post: String(id) }]);
  body.release();
  expect(await ada.until(`delete ${id}`)).toEqual(["post end", `delete ${id}`]);
});

it("replays nothing for an unused name, and looks it up only when an account is new", async () => {
  const { engine, tap, cursor } = await behind(2_000);
  const unused = await watch(feedsOf(engine), "unused", { cursor });
  const cy = await watch(feedsOf(engine), "cy");
  async function round(text: string) {
    await feedsOf(engine).batch([
      { op: "post", author: "cy", text, feeds: ["ada", "bob"] },
      { op: "mute", account: "bob", target: "ada" },
    ]);
    await cy.until(`post ${text}`);
  }
  await round("first");
  expect(tap.argsOf("log.since").filter(([, , upTo]) => upTo !== undefined)).toEqual([]);
  tap.calls = [];
  for (const text of ["second", "third"]) await round(text);
  expect(tap.calls.filter(({ point }) => point.startsWith("accounts.by"))).toEqual([]);

  // Its first use leaves nothing in the log that streams read, and a later account is seen before it.
  await feedsOf(engine).batch([{ op: "updateAccount", account: "unused", data: 1 }]);
  await feedsOf(engine).batch([{ op: "post", author: "later", text: "later", feeds: ["cy"] }]);
  await cy.until("post later");
  await feedsOf(engine).batch([{ op: "post", author: "unused", text: "own" }]);
  expect(await unused.until("post own")).toEqual(["post own"]);
});

it("serves a reader of very many accounts, through a run of follows", async () => {
  const { node } = await startWorld(SQLITE);
  const { engine } = node;
  const follow = (at: number) => ({ op: "follow", follower: "ada", followee: `user ${at}` }) as const;
  await writeMany(engine, 5_000, follow);
  const streams = [await watch(feedsOf(engine), "ada"), await watch(feedsOf(engine), "ada")];
  await feedsOf(engine).batch([
    { op: "post", author: "user 5000", text: "early" },
    follow(5_000),
    { op: "post", author: "stranger", text: "unrelated" },
    { op: "post", author: "user 5000", text: "one" },
  ]);
  for (const stream of streams) expect(await stream.until("post one")).toEqual(["post one"]);
  await writeMany(engine, 1_000, (at) =>
    at < 999 ? follow(5_001 + at) : { op: "post", author: "user 5999", text: "two" },
  );
  for (const stream of streams) expect(await stream.until("post two")).toEqual(["post two"]);
});
