import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Fanline, Post } from "../../src/index.js";
import type { TransferRecord } from "../../src/model/records.js";
import { openDatabase, type Statement } from "../../src/model/sqlite.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { powerLaw, seeded } from "../../src/workload/random.js";
import { accountName } from "../../src/workload/workload.js";
import type { Bench } from "../harness/bench.js";
import { everyone, readAll, spaced } from "../harness/community.js";
import { type Backend, mainDataset, onEachBackend } from "../harness/datasets.js";
import { latency } from "../harness/latency.js";
import { importInto, openFanline } from "../harness/product.js";
import { alternate, type Sample } from "../harness/rounds.js";
import { queryIn } from "../harness/stack.js";
import { PAGE_ITEMS, postgresJoin, SQLITE_PRAGMAS, sqliteJoin } from "../servers/join-query.js";

const FOLLOWS = 2_000;
const DEPTH = 5_000;
const READERS_PER_ROUND = 5;
/** Milder than a community's own skew, since few of the famous are left to choose after the first hundreds. */
const FAME_SKEW = 0.5;
const GAP_MS = 10;
/** Time for a process to learn, in the background, when each account last posted. */
const STARTING_MS_PER_ACCOUNT = 0.015;

type Join = (reader: string, skipped?: number) => Promise<Post[]>;

const parse = (body: string): Post => JSON.parse(body);

/** In this process, as the library is, and giving the same parsed posts. */
async function openJoin(bench: Bench, { dataDir, databaseUrl }: SettingOptions): Promise<Join> {
  if (dataDir) {
    const database = openDatabase(join(dataDir, "fanline.db"), { readOnly: true, returnArrays: true });
    bench.defer(() => database.close());
    for (const pragma of SQLITE_PRAGMAS) database.exec(`pragma ${pragma}`);
    const prepare = (skipped: number): Statement => database.prepare(sqliteJoin(skipped));
    const first = prepare(0);
    return async (name, skipped) =>
      (skipped ? prepare(skipped) : first).all({ name }).map(([body]) => parse(body));
  }
  await queryIn(databaseUrl as string, "vacuum analyze fanline.links, fanline.accounts");
  const client = new pg.Client({
    connectionString: databaseUrl,
    options: "-c search_path=fanline -c jit=off",
  });
  await client.connect();
  bench.defer(() => client.end());
  return async (reader, skipped = 0) => {
    const { rows } = await client.query({
      name: `join${skipped}`,
      text: postgresJoin(skipped),
      values: [reader],
    });
    return rows.map(({ body }) => parse(body));
  };
}

function* followsOf({ workload }: Bench, readers: string[], count: number): Generator<TransferRecord> {
  const { seed, accounts } = workload.options;
  for (const [at, follower] of readers.entries()) {
    const random = seeded(seed, at);
    const chosen = new Set<number>();
    while (chosen.size < count) chosen.add(powerLaw(random, accounts, FAME_SKEW));
    for (const followee of chosen) yield { kind: "follow", follower, followee: accountName(followee) };
  }
}

/** Checks each reader's first page and deep page against the join, and gives the deep pages' cursors. */
async function checkPages(
  options: SettingOptions,
  joined: Join,
  readers: string[],
  depth: number,
): Promise<Map<string, string | null>> {
  const cursors = new Map<string, string | null>();
  const feeds = await openFanline(options);
  try {
    for (const reader of readers) {
      assert.deepEqual((await feeds.timeline(reader)).items, await joined(reader));
      const [above, last, ...deep] = await joined(reader, depth - 2);
      assert.ok(above && last && deep.length > 0, `${reader} has no posts at depth ${depth}`);
      const { next } = await feeds.timeline(reader, { before: above.createdAt, limit: 1 });
      const { items } = await feeds.timeline(reader, { cursor: next, limit: deep.length });
      assert.deepEqual(items, deep);
      cursors.set(reader, next);
    }
  } finally {
    await feeds.close();
  }
  return cursors;
}

/** The mean time of the pages that a reader meets while scrolling from four fifths of the depth to six fifths. */
async function scroll(feeds: Fanline, reader: string, depth: number): Promise<Sample> {
  const timesMs: number[] = [];
  let cursor: string | null = null;
  for (let seen = 0; seen < 1.2 * depth; seen += PAGE_ITEMS) {
    const startMs = performance.now();
    ({ next: cursor } = await feeds.timeline(reader, { cursor }));
    assert.ok(cursor, `${reader} has no posts at depth ${seen}`);
    if (seen >= 0.8 * depth) timesMs.push(performance.now() - startMs);
  }
  const value = timesMs.reduce((sum, ms) => sum + ms) / timesMs.length;
  return { value, details: { " ms at worst": Math.max(...timesMs) } };
}

async function compare(bench: Bench, backend: Backend): Promise<void> {
  const { size, workload, report } = bench;
  const follows = Math.min(FOLLOWS, size.accounts >> 1);
  // Half of what such a reader would have if everyone posted alike.
  const depth = Math.min(DEPTH, Math.floor((size.oldPosts * follows) / size.accounts / 2));
  const { options, forget } = await backend.open(bench, mainDataset(bench));
  // No reader is measured twice, as it would then have an inbox.
  const group = (name: string, round: number): string[] =>
    Array.from({ length: READERS_PER_ROUND }, (_, at) => `${name}${round}-${at}`);
  const rounds = Array.from({ length: size.rounds + 1 }, (_, round) => round);
  const readers = rounds.flatMap((round) => ["first", "deep", "early"].flatMap((name) => group(name, round)));
  await importInto(options, followsOf(bench, readers, follows));
  const joined = await openJoin(bench, options);
  // This also brings the pages into the database's own cache, for both sides alike.
  const cursors = await checkPages(options, joined, readers, depth);
  await forget();

  const early = await alternate(size.rounds, {
    async "first page, at start"(round) {
      const feeds = await openFanline(options);
      return latency(group("early", round), (reader) => feeds.timeline(reader), GAP_MS).finally(feeds.close);
    },
    "join, beside it": (round) => latency(group("early", round), (reader) => joined(reader), GAP_MS),
  });

  const feeds = await openFanline(options);
  bench.defer(() => feeds.close());
  await readAll(feeds, spaced(everyone(workload), size.readers));
  await sleep(size.accounts * STARTING_MS_PER_ACCOUNT);
  const cold = async (names: string[], cursorOf?: Map<string, string | null>): Promise<Sample> => {
    const { rebuilds } = await feeds.stats();
    const sample = await latency(
      names,
      (name) => feeds.timeline(name, { cursor: cursorOf?.get(name) }),
      GAP_MS,
    );
    assert.equal((await feeds.stats()).rebuilds - rebuilds, names.length, "A cold page came from an inbox");
    return sample;
  };
  const sides = await alternate(size.rounds, {
    "first page": (round) => cold(group("first", round)),
    join: (round) => latency(group("first", round), (reader) => joined(reader), GAP_MS),
    jump: (round) => cold(group("deep", round), cursors),
    scrolling: (round) => scroll(feeds, group("early", round)[0] as string, depth),
  });
  report.note(`${backend.name}: readers follow ${follows} accounts, among ${size.oldPosts} posts`);
  report.measured("ms", { ...sides, ...early });
  const label = (text: string): string => `${backend.name}: ${text}`;
  report.ratio(label("join's time / cold page's"), sides.join, sides["first page"], { atLeast: 3 });
  report.ratio(label("the same, in a new process"), early["join, beside it"], early["first page, at start"]);
  for (const deep of [sides.scrolling, sides.jump])
    report.ratio(label(`depth ${depth}, ${deep.name} / cold page`), deep, sides["first page"], { atMost: 1 });
}

/** The first page, and one far down, for a reader who follows very many accounts and has no inbox. */
export function coldPages(bench: Bench): Promise<void> {
  return onEachBackend(bench, compare);
}
