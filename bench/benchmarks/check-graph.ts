import assert from "node:assert/strict";
import { join } from "node:path";
import type { Fanline, Post } from "../../src/index.js";
import { LIMITS } from "../../src/model/limits.js";
import type { TransferRecord } from "../../src/model/records.js";
import { accountName } from "../../src/workload/workload.js";
import { type NewPost, Oracle, type Row } from "../../test/support/oracle.js";
import type { Bench } from "../harness/bench.js";
import { everyone, historyOf, readAll, settled, spaced } from "../harness/community.js";
import { type Backend, onEachBackend, scratchFolder } from "../harness/datasets.js";
import { writeCsv } from "../harness/files.js";
import { openFanline } from "../harness/product.js";
import { RealGraph } from "../harness/real-graph.js";

const READERS = 40;
/** Well past the end of an inbox. */
const DEPTH = 3_000;
const PAGE_SIZES = [20, 200, 7, 150];
const BATCHES = 2;

interface Inputs {
  follows: string;
  posts: string;
  readers: string[];
  /** All that bears on the readers' timelines. */
  rows: Row[];
  /** From a generated account's name to the file's. */
  rename(name: string): string;
}

async function prepare(bench: Bench): Promise<Inputs> {
  const { workload, size, graphFile } = bench;
  const generated = everyone(workload);
  const names = workload instanceof RealGraph ? workload.names : generated;
  const byGenerated = new Map(generated.map((name, at) => [name, names[at] as string]));
  const rename = (name: string): string => byGenerated.get(name) as string;
  // From those who follow the most to those who follow the fewest, with more of the first.
  const counts = names.map((_, account) => workload.followees(account).length);
  const ranked = [...names.keys()].sort((a, b) => (counts[b] as number) - (counts[a] as number));
  const sampled = [
    ...new Set([...spaced(ranked.slice(0, ranked.length / 50), READERS / 2), ...spaced(ranked, READERS / 2)]),
  ];
  const nameOf = (account: number): string => rename(accountName(account));
  const rows = sampled.flatMap((reader) =>
    workload
      .followees(reader)
      .map((followee): Row => ({ kind: "follow", follower: nameOf(reader), followee: nameOf(followee) })),
  );
  const sources = new Set(sampled.flatMap((reader) => [reader, ...workload.followees(reader)]).map(nameOf));

  function* history(): Generator<TransferRecord> {
    for (const record of historyOf(workload, size.checkedPosts) as Iterable<NewPost>) {
      const post = { ...record, kind: "post" as const, author: rename(record.author) };
      if (sources.has(post.author)) rows.push(post);
      yield post as TransferRecord;
    }
  }
  const folder = scratchFolder(bench);
  const [follows, posts] = [graphFile ?? join(folder, "follows.csv"), join(folder, "posts.csv")];
  if (!graphFile) await writeCsv(follows, workload.follows());
  await writeCsv(posts, history());
  return { follows, posts, readers: sampled.map(nameOf), rows, rename };
}

/** Gives how many posts it compared. The oracle does not know the ids of imported posts. */
async function assertTimeline(feeds: Fanline, oracle: Oracle, reader: string): Promise<number> {
  const items: Post[] = [];
  let cursor: string | null | undefined;
  for (let page = 0; cursor !== null && items.length < DEPTH && page < DEPTH; page++) {
    const answer = await feeds.timeline(reader, { cursor, limit: PAGE_SIZES[page % PAGE_SIZES.length] });
    items.push(...answer.items);
    cursor = answer.next;
  }
  const all = oracle.timeline(reader);
  const expected = cursor === null ? all : all.slice(0, Math.max(DEPTH, items.length));
  assert.deepEqual(
    items,
    expected.map((post, at) => ({ ...post, id: post.id ?? items[at]?.id })),
  );
  return items.length;
}

async function check(
  bench: Bench,
  backend: Backend,
  { follows, posts, readers, rows, rename }: Inputs,
): Promise<void> {
  const { size, workload, report } = bench;
  const { options, forget } = await backend.open(bench);
  const importer = await openFanline(options);
  try {
    const { added } = await importer.import("follows", follows);
    assert.equal(
      added,
      workload.followerCounts().reduce((sum, count) => sum + count),
    );
    assert.equal((await importer.import("posts", posts)).added, size.checkedPosts);
    report.note(`${backend.name}: imported ${added} follows and ${size.checkedPosts} posts`);
  } finally {
    await importer.close();
  }
  const oracle = new Oracle();
  oracle.import(rows);

  let round = 0;
  for (const strategy of ["push", "pull", "hybrid"] as const) {
    await forget();
    const feeds = await openFanline({ ...options, strategy });
    try {
      await readAll(feeds, readers);
      for (let batch = 0; batch < BATCHES; batch++) {
        const writes = Array.from(workload.posts(LIMITS.writesPerBatch, round++), ({ author, text }) => ({
          op: "post" as const,
          author: rename(author),
          text,
        }));
        for (const [at, { post }] of (await feeds.batch(writes)).entries())
          oracle.apply(writes[at] as (typeof writes)[number], post);
      }
      await settled(feeds);
      let compared = 0;
      for (const reader of readers) compared += await assertTimeline(feeds, oracle, reader);
      const { postsPushed, postsPulled } = await feeds.stats();
      assert.deepEqual([postsPushed > 0, postsPulled > 0], [strategy !== "pull", strategy !== "push"]);
      report.note(
        `${backend.name}, ${strategy}: ${compared} posts in ${readers.length} timelines are as the oracle has them`,
      );
    } finally {
      await feeds.close();
    }
  }
}

/** Imports the graph from its file, and compares timelines, paged deep, with the oracle's under each strategy. */
export async function checkGraph(bench: Bench): Promise<void> {
  const inputs = await prepare(bench);
  await onEachBackend(bench, (scoped, backend) => check(scoped, backend, inputs));
}
