import { expect, it } from "vitest";
import type { Write } from "../../src/index.js";
import type { Post } from "../../src/model/types.js";
import { pick, seeded } from "../../src/workload/random.js";
import { feedsOf } from "../support/calls.js";
import { describeOn, REDIS, SQLITE, servers } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { startWorld } from "../support/world.js";
import { freshSite, openStream, startServer, watch } from "./support.js";

const ACCOUNTS = ["ada", "bob", "cy", "dee", "tag"];

describeOn([SQLITE, REDIS], (deployment) => {
  async function startPair(options = {}) {
    const site = { ...(await freshSite(deployment)), ...options };
    return [await startServer(site), await startServer(site)] as const;
  }

  it("loads and serializes a post once, however many streams it goes to", async () => {
    const [writer, { engine }] = await startPair({ threshold: 10 });
    const fans = Array.from({ length: 300 }, (_, at) => `fan ${at}`);
    await writer.feeds.batch(fans.map((follower): Write => ({ op: "follow", follower, followee: "star" })));
    const frames: object[] = [];
    const send = (frame: object) => frames.push(frame) > 0;
    await Promise.all(fans.map((fan) => openStream(engine, fan, undefined, { send })));
    const before = await engine.stats();
    await writer.feeds.post({ author: "star", text: "Hello" });
    await waitUntil("every fan to have it", () => frames.length === fans.length);
    expect(new Set(frames).size).toBe(1);
    expect((await engine.stats()).postLoads - before.postLoads).toBe(1);
  });

  it.each([1, 2])("gives the posts of the chain of `newer` pages, with seed %i", async (seed) => {
    const random = seeded(seed);
    const pair = await startPair({ threshold: 2 });
    const { feeds } = pair[0];
    const known: string[] = [];
    const name = () => pick(random, ACCOUNTS);
    const relation = (): Write =>
      pick<Write>(random, [
        ...Array.from({ length: 4 }, (): Write => ({ op: "follow", follower: name(), followee: name() })),
        { op: "unfollow", follower: name(), followee: name() },
        { op: pick(random, ["mute", "unmute", "unmute"] as const), account: name(), target: name() },
        { op: pick(random, ["block", "unblock", "unblock"] as const), account: name(), target: name() },
        { op: "updateAccount", account: name(), private: random() < 0.4 },
      ]);
    const newPost = (): Write => ({
      op: "post",
      author: name(),
      text: "words",
      feeds: [name()],
      visibility: pick(random, [undefined, "public", "followers", "feeds"] as const),
      ...(known.length > 0 &&
        pick(random, [{}, { replyTo: pick(random, known) }, { repostOf: pick(random, known) }])),
    });
    const readers = await Promise.all(
      ACCOUNTS.map(async (account) => {
        const cursor = (await feeds.timeline(account)).newer;
        const stream = await watch(pair[1].client, account, { cursor });
        return { account, cursor, stream, paged: [] as Post[], earlier: [] as Post[] };
      }),
    );
    const postsOf = ({ earlier, stream }: (typeof readers)[number]) =>
      earlier.concat(stream.events.flatMap((event) => (event.type === "post" ? [event.post] : [])));

    // A page is under the rules of when it is read, so the two are compared before the rules change again.
    for (let round = 0; round < 20; round++) {
      const away = pick(random, readers);
      const cursor = await away.stream.stop();
      const markers = ACCOUNTS.map((author): Write => ({ op: "post", author, text: `end of ${round}` }));
      for (const write of [
        relation(),
        relation(),
        relation(),
        ...Array.from({ length: 5 }, newPost),
        ...markers,
      ]) {
        const [result] = await feeds.batch([write]).catch((error) => {
          expect(["forbidden", "not_found"]).toContain(error.code);
          return [];
        });
        if (result?.post) known.push(result.post.id);
      }
      // A stream resumes as a page does from the same cursor.
      away.cursor = cursor;
      away.earlier = postsOf(away);
      away.stream = await watch(
        pick(random, pair)[pick(random, ["feeds", "client"] as const)],
        away.account,
        { cursor },
      );

      for (const reader of readers) {
        for (let more = true; more; ) {
          const page = await feeds.timeline(reader.account, { cursor: reader.cursor, limit: 3 });
          reader.paged.push(...page.items.toReversed());
          [reader.cursor, more] = [page.newer, page.more === true];
        }
        await waitUntil("the stream to catch up", () => postsOf(reader).length >= reader.paged.length);
        expect(postsOf(reader)).toEqual(reader.paged);
      }
    }
  });

  it("says `reset` when the log no longer has what was missed", async () => {
    const { node } = await startWorld(deployment);
    const { page } = await node.read("ada");
    await node.post("ada", "trimmed");
    await node.post("ada", "kept");
    await node.settled();
    await node.trimLog();
    const ada = await watch(feedsOf(node.engine), "ada", { cursor: page.newer });
    await node.post("ada", "new");
    expect(await ada.until("post new")).toEqual(["reset", "post new"]);
  });

  it("says `reset` when the log is trimmed past an open stream", async () => {
    const { world, node } = await startWorld(deployment);
    const other = await world.start();
    await other.post("ada", "old");
    await other.settled();
    const ada = await watch(feedsOf(node.engine), "ada");
    const look = node.tap.hold("log.after", "before", { times: Infinity });
    await look.reached;
    await other.post("ada", "trimmed");
    await other.post("ada", "kept");
    await other.trimLog();
    look.release();
    expect(await ada.until("reset")).toEqual(["reset"]);
    await other.post("ada", "new");
    expect(await ada.until("post new")).toEqual(["post new"]);
  });

  it("neither skips nor repeats when a load fails midway", async () => {
    const { node } = await startWorld(deployment);
    await node.follow("ada", "bob");
    const ada = await watch(feedsOf(node.engine), "ada");
    node.tap.fail("posts.byId", "before", { times: 2 });
    await node.write(
      { op: "post", author: "cy", text: "not yet followed" },
      { op: "post", author: "bob", text: "one" },
      { op: "follow", follower: "ada", followee: "cy" },
      { op: "post", author: "cy", text: "two" },
    );
    expect(await ada.until("post two")).toEqual(["post one", "post two"]);
    expect(node.tap.failures).toBe(2);
  });

  if (deployment !== REDIS) return;
  it.each(["redis", "postgres"] as const)(
    "misses nothing when %s crashes under an open stream",
    async (kind) => {
      const [writer, reader] = await startPair();
      await writer.feeds.follow("ada", "bob");
      const old = await writer.feeds.post({ author: "bob", text: "old" });
      const streams = [await watch(reader.client, "ada"), await watch(reader.feeds, "ada")];
      const post = (text: string) =>
        waitUntil(text, () => writer.feeds.post({ author: "bob", text, externalId: text }));

      const server = await servers[kind]();
      await post("before");
      await server.kill();
      if (kind === "redis") await post("during");
      await server.start();
      if (kind === "postgres") await post("during");
      await waitUntil("the delete", () => writer.feeds.deletePost(old.id).then(() => true));
      await waitUntil("fan-out to settle", async () => (await reader.engine.stats()).unsettled === 0);
      await post("after");
      for (const stream of streams) {
        expect(await stream.until("post after")).toEqual([
          "post before",
          "post during",
          `delete ${old.id}`,
          "post after",
        ]);
      }
    },
  );
});
