import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import { type Fanline, type FanlineOptions, openFanline } from "../../src/library/fanline.js";
import type { NewPost } from "../../src/model/inputs.js";
import type { TimelineItem, TimelineOptions, TimelinePage } from "../../src/model/timeline.js";
import type { Post } from "../../src/model/types.js";
import type { Deployment } from "../support/deployments.js";

export const MINUTE_MS = 60_000;
export const RANKED = { order: "ranked" } as const;
export const STORIES = { group: "stories" } as const;

const MOST_PAGES = 2_000;

/** A new database on which "me" follows ann, bob, cat and dan. `open` gives a further engine on it. */
export async function startFeeds(deployment: Deployment, options: FanlineOptions = {}) {
  const site = await deployment.fresh();
  const opened: Fanline[] = [];
  onTestFinished(async () => {
    await Promise.all(opened.map((feeds) => feeds.close()));
    if (site.dataDir) rmSync(site.dataDir, { recursive: true, force: true });
  });
  async function open(more: FanlineOptions = {}) {
    const feeds = await openFanline({ ...site, ...options, ...more });
    opened.push(feeds);
    return feeds;
  }
  const feeds = await open();
  await feeds.batch(
    ["ann", "bob", "cat", "dan"].map((followee) => ({ op: "follow", follower: "me", followee })),
  );

  const startMs = Date.now();
  /** Each row is an author, an age in minutes, and other fields. The text is the first two, as in "ann5". */
  async function write(...rows: [string, number, Partial<NewPost>?][]) {
    const results = await feeds.batch(
      rows.map(([author, minutes, more]) => ({
        op: "post",
        author,
        text: more?.repostOf ? undefined : `${author}${minutes}`,
        createdAt: new Date(startMs - minutes * MINUTE_MS),
        ...more,
      })),
    );
    return results.map(({ post }) => post?.id as string);
  }
  const like = (post: string | undefined, count: number) =>
    feeds.batch(
      times(count, (at) => ({ op: "react", post: post as string, kind: "like", account: `fan${at}` })),
    );
  return { feeds, open, write, like };
}

export const times = <Item>(count: number, make: (at: number) => Item): Item[] =>
  Array.from({ length: count }, (_, at) => make(at));

export const postsIn = (item: TimelineItem): Post[] => [item, ...(item.story?.posts ?? [])];
export const idsIn = (...pages: TimelinePage[]) =>
  pages.flatMap(({ items }) => items.flatMap(postsIn).map(({ id }) => id));

/** One string an item, such as "ann1+ann2". A bare repost is its author's name. */
export const shapeOf = (...pages: TimelinePage[]) =>
  pages.flatMap(({ items }) =>
    items.map((item) =>
      postsIn(item)
        .map(({ text, author }) => text ?? author)
        .join("+"),
    ),
  );

export async function allPages(feeds: Fanline, options: TimelineOptions = {}) {
  const pages = [await feeds.timeline("me", options)];
  for (let cursor = pages[0]?.next; cursor; cursor = pages.at(-1)?.next) {
    if (pages.push(await feeds.timeline("me", { ...options, cursor })) > MOST_PAGES)
      throw new Error("Paging does not end");
  }
  return pages;
}
