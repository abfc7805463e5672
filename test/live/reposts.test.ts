import { expect, it } from "vitest";
import { REPOSTS_PER_PAGE } from "../../src/engine/features/live/reposts.js";
import { type Frame, WAITING_BYTES } from "../../src/engine/features/live/stream.js";
import { APPLICATION } from "../../src/model/principal.js";
import { feedsOf } from "../support/calls.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { startWorld } from "../support/world.js";
import { openStream, presentCursor, watch, writeMany } from "./support.js";

const MANY = 2 * REPOSTS_PER_PAGE + 100;

const idsOf = (frames: Frame[]): string[] => frames.map(({ json }) => JSON.parse(json).id);

describeOn([SQLITE, POSTGRES], (deployment) => {
  /** Ada follows a tag that carries every repost, and Bo follows only the last reposter. */
  async function start(count: number) {
    const { node } = await startWorld(deployment);
    const { engine } = node;
    await node.follow("ada", "tag");
    await node.follow("bo", `fan ${count - 1}`);
    const { id } = await node.post("star", "original");
    const reposts = await writeMany(engine, count, (at) => ({
      op: "post",
      author: `fan ${at}`,
      repostOf: id,
      feeds: ["tag"],
    }));
    const edit = (text: string) => feedsOf(engine).batch([{ op: "editPost", post: id, text }]);
    return { node, engine, id, reposts, edit };
  }

  it("sends a full sink nothing more of an edit to a much-reposted post, open or resumed", async () => {
    const { engine, edit } = await start(500);
    const cursor = await presentCursor(engine);
    let bytes = 0;
    const deaf = {
      send({ json }: Frame) {
        bytes += json.length;
        return bytes < WAITING_BYTES;
      },
      drained: () => new Promise<void>(() => {}),
    };
    await openStream(engine, "ada", undefined, deaf);
    const bo = await openStream(engine, "bo");
    await edit("x".repeat(60_000));
    await waitUntil("the other stream to be told", () => bo.frames.length === 1);
    expect(Math.floor(bytes / 60_000)).toBe(5);

    bytes = 0;
    await openStream(engine, "ada", cursor, deaf);
    await waitUntil("the resumed stream to fill", () => bytes >= WAITING_BYTES);
    await engine.stats();
    expect(Math.floor(bytes / 60_000)).toBe(5);
  });

  it("loads only the reposts that reach a stream, and searches the store once for a run of edits", async () => {
    const { node, id, reposts } = await start(MANY);
    const reader = await node.restart();
    const bo = await watch(feedsOf(reader.engine), "bo");
    const change = (text: string) => feedsOf(reader.engine).batch([{ op: "editPost", post: id, text }]);
    await change("first");
    expect(await bo.until("edit of first")).toEqual(["edit of first"]);
    expect((await reader.engine.stats()).postLoads).toBeLessThan(5);

    // One that is dated back comes after the others all the same.
    const createdAt = "2020-01-01T00:00:00Z";
    const [late] = await writeMany(reader.engine, 1, () => ({
      op: "post",
      author: "bo",
      repostOf: id,
      createdAt,
    }));
    await bo.until("post of first");
    reader.tap.calls = [];
    await change("second");
    await waitUntil("both edits", () => bo.events.length === 4);
    expect(reader.tap.argsOf("posts.reposts")).toHaveLength(1);

    await feedsOf(reader.engine).batch([{ op: "deletePost", post: id }]);
    expect((await bo.until(`delete ${late}`)).slice(-2)).toEqual([
      `delete ${reposts.at(-1)}`,
      `delete ${late}`,
    ]);
    expect((await reader.engine.stats()).postLoads).toBeLessThan(10);
  });

  it("tells the other streams without waiting for one that many reposts reach", async () => {
    const { engine, reposts, edit } = await start(1_000);
    const pending = () => new Promise<void>(() => {});
    const [held, ada] = [
      await openStream(engine, "ada", undefined, { drained: pending }),
      await openStream(engine, "ada"),
    ];
    const bo = await openStream(engine, "bo");
    await edit("edited");
    await waitUntil("Bo to be told", () => bo.frames.length === 1);
    expect(held.frames.length).toBeLessThan(600);
    await waitUntil("Ada to be told", () => ada.frames.length >= reposts.length);
    expect(idsOf(ada.frames)).toEqual(reposts);
  });

  it("judges few reposts for a stream that filters them all out before the others go on", async () => {
    const { engine, edit } = await start(1_000);
    const stalled = { send: () => true, drained: () => new Promise<void>(() => {}), beat() {}, end() {} };
    await engine.services.streams.open(APPLICATION, "ada", { types: ["video"] }, stalled);
    const bo = await openStream(engine, "bo");
    const before = await engine.stats();
    await edit("edited");
    await waitUntil("Bo to be told", () => bo.frames.length === 1);
    expect((await engine.stats()).postLoads - before.postLoads).toBeLessThan(300);
  });

  it("resumes among the events of one delete, through quotes of quotes, with none lost or repeated", async () => {
    const { node, engine, id, reposts } = await start(MANY);
    const quote = (parents: string[], count: number) =>
      writeMany(engine, count, (at) => ({
        op: "post",
        author: `quoter ${at}`,
        text: "look",
        repostOf: parents[at % parents.length],
        feeds: ["tag"],
      }));
    const first = await quote([id], 3);
    const second = await quote(first, REPOSTS_PER_PAGE + 500);
    const third = await quote(second.slice(-700), 700);
    const unrepost = reposts[10] as string;
    await feedsOf(engine).batch([{ op: "deletePost", post: unrepost }]);
    let cursor = await presentCursor(engine);
    await feedsOf(engine).batch([{ op: "deletePost", post: id }]);
    await node.post("ada", "end");

    const told: string[] = [];
    for (let ended = false; !ended; ) {
      for await (const event of feedsOf(engine).live("ada", { cursor })) {
        cursor = event.cursor;
        ended = event.type === "post";
        if (ended || (event.type === "delete" && told.push(event.id) % 999 === 0)) break;
      }
      const page = await feedsOf(engine).timeline("ada", { cursor });
      expect(page.items).toHaveLength(ended ? 0 : 1);
    }
    const expected = [...reposts, ...first, ...second, ...third].filter((other) => other !== unrepost);
    expect(told.toSorted()).toEqual(expected.toSorted());
  });
});
