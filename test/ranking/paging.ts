import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { encodeBookmark } from "../../src/model/cursor.js";
import { TOP } from "../../src/model/post-id.js";
import type { Deployment } from "../support/deployments.js";
import { allPages, idsIn, MINUTE_MS, RANKED, STORIES, shapeOf, startFeeds, times } from "./support.js";

const AUTHORS = ["ann", "bob", "cat", "dan"];
const inTurn = (count: number) => times(count, (at): [string, number] => [AUTHORS[at % 4] as string, at + 1]);

export function pagingTests(deployment: Deployment): void {
  describe("a ranked cursor", () => {
    it("keeps its order while scores move, on another engine with other settings, and goes on past the window", async () => {
      const { feeds, open, write, like } = await startFeeds(deployment, { rankWindow: 10 });
      const ids = await write(...inTurn(16));
      await like(ids[7], 4);
      const expected = idsIn(await feeds.timeline("me", RANKED));
      expect([expected[0], expected.slice(10)]).toEqual([ids[7], ids.slice(10)]);

      const first = await feeds.timeline("me", { ...RANKED, limit: 4 });
      await like(expected[9], 40);
      await like(ids[15], 40);
      await write(["ann", 0]);
      if (!deployment.shared) await feeds.close();
      const other = await open({ rankWindow: 3, rankEngagement: 9 });
      const rest = await allPages(other, { cursor: first.next, limit: 4 });
      expect(idsIn(first, ...rest)).toEqual(expected);
      expect(rest.map(({ items }) => items.length)).toEqual([4, 4, 4]);
      expect(shapeOf(await other.timeline("me", { ...RANKED, cursor: first.newer }))).toEqual(["ann0"]);
    });

    it("obeys deletes, blocks and unfollows, and fills the page from further down", async () => {
      const { feeds, write } = await startFeeds(deployment, { rankWindow: 12 });
      const ids = await write(...inTurn(20));
      const { next } = await feeds.timeline("me", { ...RANKED, limit: 4 });
      await feeds.block("ann", "me");
      await feeds.unfollow("me", "bob");
      await feeds.deletePost(ids[6] as string);
      const page = await feeds.timeline("me", { ...RANKED, limit: 5, cursor: next });
      expect(shapeOf(page)).toEqual(["dan8", "cat11", "dan12", "cat15", "dan16"]);
    });

    it("keeps the place of a post that is muted for a while", async () => {
      const { feeds, write } = await startFeeds(deployment);
      await write(...inTurn(8));
      const first = await feeds.timeline("me", { ...RANKED, limit: 2 });
      await feeds.mute("me", "dan");
      const second = await feeds.timeline("me", { ...RANKED, limit: 2, cursor: first.next });
      await feeds.unmute("me", "dan");
      expect(shapeOf(await feeds.timeline("me", { ...RANKED, cursor: second.next }))).toEqual([
        "bob6",
        "cat7",
        "dan8",
      ]);
    });

    it("works with before, types, replies and include", async () => {
      const { feeds, write, like } = await startFeeds(deployment, { rankWindow: 3 });
      const type = "photo";
      const [replyTo, , , liked] = await write(
        ["ann", 1, { type }],
        ["bob", 20, { type }],
        ["cat", 30],
        ["cat", 40, { type }],
        ["dan", 50, { type }],
        ["ann", 60, { type }],
      );
      await write(["dan", 25, { type, replyTo }]);
      await like(liked, 3);
      const before = new Date(Date.now() - 10 * MINUTE_MS);
      const pages = await allPages(feeds, {
        ...RANKED,
        before,
        types: [type],
        replies: false,
        include: ["reactions", "authors"],
        limit: 2,
      });
      expect(shapeOf(...pages)).toEqual(["cat40", "bob20", "dan50", "ann60"]);
      expect(pages[0]?.items[0]?.reactions).toEqual({ like: 3 });
      expect(pages.map(({ authors = {} }) => Object.keys(authors))).toEqual([
        ["cat", "bob"],
        ["dan", "ann"],
      ]);
    });

    it("serves the largest window", async () => {
      const { feeds, write } = await startFeeds(deployment, { rankWindow: 500 });
      const ids = await write(...inTurn(510).map(([author, at]): [string, number] => [author, at * 40_000]));
      const first = await feeds.timeline("me", { ...RANKED, limit: 1 });
      const rest = await allPages(feeds, { ...RANKED, limit: 200, cursor: first.next });
      expect(idsIn(first, ...rest)).toEqual(ids);
    });

    it("gives only a refusal or the reader's own timeline, whatever is written in it", async () => {
      const { feeds, write } = await startFeeds(deployment);
      const allowed = await write(...inTurn(12).filter(([author]) => author !== "dan"));
      const others = await write(
        ["dan", 1],
        ["stranger", 2],
        ["stranger", 3, { visibility: "followers" }],
        ["ann", 4],
      );
      await feeds.block("dan", "me");
      await feeds.deletePost(others[3] as string);
      const real = (await feeds.timeline("me", { ...RANKED, limit: 2 })).next as string;
      await expect(feeds.posts("ann", { cursor: real })).rejects.toMatchObject({ code: "invalid_cursor" });

      const anyId = fc.oneof(
        fc.constantFrom(...[...allowed, ...others].map(BigInt)),
        fc.bigInt(0n, TOP - 1n),
      );
      const forged = fc
        .record({ below: fc.oneof(anyId, fc.constantFrom(0n, TOP)), ids: fc.array(anyId) })
        .map(encodeBookmark);
      const damaged = fc
        .tuple(fc.nat(real.length), fc.nat(3), fc.stringMatching(/^[\w=+ é-]{0,3}$/))
        .map(([at, cut, put]) => real.slice(0, at) + put + real.slice(at + cut));
      const seen = { refused: 0, posts: 0 };
      const property = fc.asyncProperty(
        fc.oneof(forged, damaged),
        fc.constantFrom({}, STORIES),
        async (cursor, group) => {
          const answer = await feeds.timeline("me", { ...RANKED, ...group, cursor }).catch((error) => error);
          if (answer instanceof Error) {
            seen.refused++;
            return void expect(answer).toMatchObject({ code: "invalid_cursor" });
          }
          const ids = idsIn(answer);
          seen.posts += ids.length;
          expect(ids).toEqual([...new Set(ids)].filter((id) => allowed.includes(id)));
        },
      );
      await fc.assert(property, { seed: 1, numRuns: 300 });
      expect(Math.min(seen.refused, seen.posts)).toBeGreaterThan(50);
    });
  });
}
