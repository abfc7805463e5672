import assert from "node:assert/strict";
import pLimit from "p-limit";
import type { NewPost, Page, Post, Stats } from "../../src/index.js";
import type { TransferRecord } from "../../src/model/records.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { accountName, type Workload } from "../../src/workload/workload.js";
import { waitUntil } from "../../test/support/servers/process.js";
import type { Bench } from "./bench.js";
import { importInto } from "./product.js";

const CLIENTS = 32;
const COMPARED_READERS = 300;
const DAY_MS = 86_400_000;
const HISTORY_END_MS = Date.now() - DAY_MS;
const SETTLE_MS = 1_800_000;

export interface Readable {
  timeline(account: string): Promise<Pick<Page<Post>, "items">>;
}

/** Fanline, as a library or over HTTP. */
export interface Feeds extends Readable {
  post(post: NewPost): Promise<Post>;
  stats(): Promise<Stats>;
}

export function inParallel<Item, Result>(
  items: Iterable<Item>,
  use: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return pLimit(CLIENTS).map(items, use);
}

/** Up to `count` items, evenly spaced. */
export function spaced<Item>(items: readonly Item[], count: number): Item[] {
  const length = Math.min(count, items.length);
  return Array.from({ length }, (_, at) => items[Math.floor((at * items.length) / length)] as Item);
}

export function everyone({ options }: Workload): string[] {
  return Array.from({ length: options.accounts }, (_, account) => accountName(account));
}

export function readersOf({ workload, size }: Bench): string[] {
  return spaced(everyone(workload), size.readers);
}

/** A month of posts, which ends a day before the run began. */
export function historyOf(workload: Workload, posts: number): Iterable<TransferRecord> {
  return workload.history(posts, HISTORY_END_MS - 30 * DAY_MS, HISTORY_END_MS);
}

export function importCommunity(
  options: SettingOptions,
  workload: Workload,
  oldPosts: number,
): Promise<void> {
  return importInto(options, workload.follows(), historyOf(workload, oldPosts));
}

export async function readAll(side: Readable, readers: readonly string[]): Promise<number> {
  await inParallel(readers, async (reader) => void (await side.timeline(reader)));
  return readers.length;
}

export async function settled(feeds: Feeds): Promise<void> {
  await waitUntil("fan-out to settle", async () => (await feeds.stats()).unsettled === 0, SETTLE_MS);
}

export async function assertSamePages(
  ours: Readable,
  theirs: Readable,
  readers: readonly string[],
): Promise<void> {
  const lengths = await inParallel(spaced(readers, COMPARED_READERS), async (reader) => {
    const [{ items }, other] = await Promise.all([ours.timeline(reader), theirs.timeline(reader)]);
    assert.deepEqual(items, other.items);
    return items.length;
  });
  assert.ok(lengths.filter(Boolean).length > lengths.length / 4, "Too few pages hold anything to compare");
}

/** Fails unless pages hold both pushed and pulled posts, from after the inboxes were built. */
export async function assertHybridPages(
  bench: Bench,
  feeds: Readable,
  newPosts: readonly Post[],
): Promise<void> {
  const { workload, size, report } = bench;
  const counts = workload.followerCounts();
  const celebrities = new Set(everyone(workload).filter((_, at) => (counts[at] as number) > size.threshold));
  const newIds = new Set(newPosts.map(({ id }) => id));
  const pages = await inParallel(spaced(readersOf(bench), COMPARED_READERS), (reader) =>
    feeds.timeline(reader),
  );
  const items = pages.flatMap((page) => page.items);
  const fresh = items.filter(({ id }) => newIds.has(id));
  const pulled = fresh.filter(({ author }) => celebrities.has(author)).length;
  assert.ok(pulled > 0 && pulled < fresh.length, "The pages do not mix pushed and pulled posts");
  const percent = (count: number): string => `${Math.round((100 * count) / items.length)}%`;
  report.note(
    `${size.readers} warm readers, ${celebrities.size} celebrities; of the posts on a page, ` +
      `${percent(fresh.length - pulled)} were pushed, ${percent(pulled)} pulled, and the rest came with the rebuild`,
  );
}

/** Fails unless every read in `work` found its inbox, and says how often one needed the database all the same. */
export async function whileWarm<Result>(
  { report }: Bench,
  feeds: Feeds,
  work: () => Promise<Result>,
): Promise<Result> {
  const before = await feeds.stats();
  const result = await work();
  const after = await feeds.stats();
  const grown = (counter: Exclude<keyof Stats, "routed">): number => after[counter] - before[counter];
  assert.ok(
    grown("inboxHits") > 0 && grown("rebuilds") === 0,
    `${grown("rebuilds")} warm reads were rebuilds`,
  );
  report.note(
    `${grown("inboxHits")} inbox hits, no rebuilds, ${grown("storeFallbacks")} store fallbacks, ` +
      `${grown("postLoads")} posts loaded`,
  );
  return result;
}

/** Builds the readers' inboxes, and then lets the community post into them. */
export async function warmEmbedded(bench: Bench, feeds: Feeds): Promise<void> {
  await readAll(feeds, readersOf(bench));
  const posts = await inParallel(bench.workload.posts(bench.size.newPosts), (post) => feeds.post(post));
  await settled(feeds);
  const { inboxWrites, postsPulled } = await feeds.stats();
  assert.ok(inboxWrites > 0 && postsPulled > 0, "Fan-out did not both push and pull");
  await readAll(feeds, readersOf(bench));
  await assertHybridPages(bench, feeds, posts);
}
