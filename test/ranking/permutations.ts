import { expect, it } from "vitest";
import type { TimelineOptions, TimelinePage } from "../../src/model/timeline.js";
import { pick, seeded } from "../../src/workload/random.js";
import { type Deployment, SQLITE } from "../support/deployments.js";
import { allPages, idsIn, MINUTE_MS, postsIn, RANKED, STORIES, startFeeds, times } from "./support.js";

const VIEWS: TimelineOptions[] = [RANKED, STORIES, { ...RANKED, ...STORIES }];

function expectSoundStories({ items }: TimelinePage): void {
  for (const item of items.filter(({ story }) => story)) {
    const posts = postsIn(item);
    expect(item.story?.count).toBe(posts.length);
    for (const [at, post] of posts.slice(1).entries()) {
      const gapMs = Date.parse(posts[at]?.createdAt as string) - Date.parse(post.createdAt);
      expect(gapMs).toBeGreaterThanOrEqual(0);
      if (item.story?.kind === "reposts") expect(post.repostOf).toBe(item.repostOf ?? "a post");
      else expect([post.author, gapMs <= 10 * MINUTE_MS]).toEqual([item.author, true]);
    }
  }
}

export function permutationTests(deployment: Deployment): void {
  const seeds = times(deployment === SQLITE ? 12 : 3, (at) => at + 1);

  it.each(seeds)("shows each post once while scores move and posts go (seed %i)", async (seed) => {
    const random = seeded(seed);
    const upTo = (most: number) => Math.floor(random() * (most + 1));
    const options = { rankWindow: pick(random, [1, 7, 40, 100, 500]), inboxSize: pick(random, [5, 800]) };
    const { feeds, open, write, like } = await startFeeds(deployment, options);
    const engines = deployment.shared ? [feeds, await open()] : [feeds];
    const span = pick(random, [3, 200, 3_000]);
    const author = () => pick(random, ["ann", "ann", "ann", "bob", "cat", "dan", "me", "stranger"]);
    const ids = await write(...times(60 + upTo(120), (): [string, number] => [author(), upTo(span)]));
    const reposters = times(8, (at) => `sharer${at}`);
    await feeds.batch(reposters.map((followee) => ({ op: "follow", follower: "me", followee })));
    for (const repostOf of ids.slice(0, 4)) {
      ids.push(
        ...(await write(
          ...reposters
            .slice(upTo(6))
            .map((name): [string, number, object] => [name, upTo(span), { repostOf }]),
        )),
      );
    }

    const plain = async () => idsIn(...(await allPages(feeds, { limit: 200 })));
    for (const view of VIEWS) {
      const atStart = await plain();
      const shown: string[] = [];
      let live = new Set(atStart);
      let cursor: string | null | undefined;
      while (cursor !== null) {
        const limit = pick(random, [1, 2, 5, 20]);
        const page: TimelinePage = await pick(random, engines).timeline("me", { ...view, limit, cursor });
        cursor = page.next;
        expect(page.items.length).toBe(cursor ? limit : Math.min(limit, page.items.length));
        expect(idsIn(page).filter((id) => !live.has(id) || shown.includes(id))).toEqual([]);
        expectSoundStories(page);
        shown.push(...idsIn(page));
        if (live.size > 0) await like(pick(random, [...live]), 1 + upTo(8));
        if (random() < 0.3) {
          await feeds.deletePost(pick(random, ids));
          live = new Set(await plain());
        }
      }
      expect(shown.filter((id) => live.has(id)).sort()).toEqual([...live].sort());
    }
  });
}
