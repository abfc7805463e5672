import { expect, it } from "vitest";
import type { Older } from "../support/audit.js";
import { SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

const POSTS = 600;
const texts = (from, to) => Array.from({ length: to - from }, (_, at) => `post ${from + at}`);

/** Post 0 is the newest, and each is a minute older than the last. The reader has scrolled down to post 100. */
async function startScrolling() {
  // No post is left pulled, since a demotion would ask the store too.
  const { world, node } = await startWorld(SQLITE, {
    inboxSize: 10,
    tailLimits: { waitingPerSource: POSTS },
  });
  const startMs = world.nowMs;
  const timeAt = (depth) => new Date(startMs - (depth + 1) * 60_000).toISOString();
  await node.follow("reader", "a", "b", "dormant");
  await node.write(
    ...texts(0, POSTS).map((text, at) => ({
      op: "post",
      author: at % 2 ? "a" : "b",
      text,
      createdAt: timeAt(at),
    })),
  );
  await node.settled();
  let older: Older | undefined;
  const scroll = async (pages) => {
    const seen = [];
    for (let at = 0; at < pages; at++) {
      const read = await node.read("reader", { limit: 10 }, older);
      seen.push(...read.texts);
      older = read.older;
    }
    return seen;
  };
  expect(await scroll(10)).toEqual(texts(0, 100));
  return { node, scroll, timeAt };
}

it("asks the store ever more seldom while a reader scrolls on below its inbox", async () => {
  const { node, scroll } = await startScrolling();
  node.tap.calls = [];
  expect(await scroll(50)).toEqual(texts(100, POSTS));
  expect(node.tap.calls.filter(({ point }) => point === "posts.newest").length).toBeLessThan(3);
});

const CHANGES = {
  "a post that is dated back": (node, post) => node.write({ op: "post", author: "dormant", ...post }),
  "an imported post": (node, post) => node.import([{ kind: "post", author: "dormant", ...post }]),
  async "the post of an account that is newly followed"(node, post) {
    await node.write({ op: "post", author: "stranger", ...post });
    await node.follow("reader", "stranger");
  },
};

it.each(Object.keys(CHANGES))("shows %s among posts that were read ahead", async (change) => {
  const { node, scroll, timeAt } = await startScrolling();
  await CHANGES[change](node, { text: "late", createdAt: timeAt(104.5) });
  expect(await scroll(1)).toEqual([...texts(100, 105), "late", ...texts(105, 109)]);
});
