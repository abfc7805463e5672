import assert from "node:assert/strict";
import { join } from "node:path";
import Database from "better-sqlite3";
import pg from "pg";
import type { Post } from "../../src/index.js";
import type { TransferRecord } from "../../src/model/records.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { powerLaw, seeded } from "../../src/workload/random.js";
import { accountName } from "../../src/workload/workload.js";
import type { Bench } from "../harness/bench.js";
import { type Backend, mainDataset, onEachBackend } from "../harness/datasets.js";
import { latency } from "../harness/latency.js";
import { importInto, openFanline } from "../harness/product.js";
import { alternate } from "../harness/rounds.js";
import { queryIn } from "../harness/stack.js";
import { postgresJoin, SQLITE_PRAGMAS, sqliteJoin } from "../servers/join-query.js";

const FOLLOWS = 2_000;
const DEPTH = 5_000;
const READERS_PER_ROUND = 5;
/** Milder than a community's own skew, since few of the famous are left to choose after the first hundreds. */
const FAME_SKEW = 0.5;
const GAP_MS = 10;

type Join = (reader: string, skipped?: number) => Promise<Post[]>;

const parse = (body: string): Post => JSON.parse(body);

/** In this process, as the library is, and giving the same parsed posts. */
async function openJoin(bench: Bench, { dataDir, databaseUrl }: SettingOptions): Promise<Join> {
  if (dataDir) {
    const database = new Database(join(dataDir, "fanline.db"), { readonly: true });
    bench.defer(() => database.close());
    for (const pragma of SQLITE_PRAGMAS) database.pragma(pragma);
    const prepare = (skipped: number): Database.Statement<{ name: string }, string> =>
      database.prepare<{ name: string }, string>(sqliteJoin(skipped)).pluck();
    const first = prepare(0);
    return async (name, skipped) => (skipped ? prepare(skipped) : first).all({ name }).map(parse);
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

async function compare(bench: Bench, backend: Backend): Promise<void> {
  const { size, report } = bench;
  const follows = Math.min(FOLLOWS, size.accounts >> 1);
  const depth = Math.min(DEPTH, Math.floor(size.oldPosts / 5));
  const { options, forget } = await backend.open(bench, mainDataset(bench));
  const readers = Array.from({ length: 2 * READERS_PER_ROUND }, (_, at) => `wide${at}`);
  const [primers, measured] = [readers.slice(0, READERS_PER_ROUND), readers.slice(READERS_PER_ROUND)];
  await importInto(options, followsOf(bench, readers, follows));
  const joined = await openJoin(bench, options);

  // This also brings the pages into the database's own cache, for both sides alike.
  const cursors = new Map<string, string | null>();
  const checker = await openFanline(options);
  try {
    for (const reader of readers) {
      assert.deepEqual((await checker.timeline(reader)).items, await joined(reader));
      const [above, last, ...deep] = await joined(reader, depth - 2);
      assert.ok(above && last && deep.length > 0, `${reader} has no posts at depth ${depth}`);
      const { next } = await checker.timeline(reader, { before: above.createdAt, limit: 1 });
      const { items } = await checker.timeline(reader, { cursor: next, limit: deep.length });
      assert.deepEqual(items, deep);
      cursors.set(reader, next);
    }
  } finally {
    await checker.close();
  }

  /** In a new instance with no inboxes. Other readers go first, to open its connections and prepare its statements. */
  const cold = (cursorOf: (reader: string) => string | null | undefined) => async () => {
    await forget();
    const feeds = await openFanline(options);
    try {
      const read = (reader: string): Promise<unknown> => feeds.timeline(reader, { cursor: cursorOf(reader) });
      await latency(primers, read, GAP_MS);
      const sample = await latency(measured, read, GAP_MS);
      assert.equal((await feeds.stats()).inboxHits, 0, "A cold page came from an inbox");
      return sample;
    } finally {
      await feeds.close();
    }
  };
  const sides = await alternate(size.rounds, {
    "first page": cold(() => undefined),
    join: () => latency(measured, (reader) => joined(reader), GAP_MS),
    "deep page": cold((reader) => cursors.get(reader)),
  });
  report.note(`${backend.name}: readers follow ${follows} accounts, among ${size.oldPosts} posts`);
  report.measured("ms", sides);
  report.ratio(`${backend.name}: join's time / cold page's`, sides.join, sides["first page"], { atLeast: 3 });
  report.ratio(
    `${backend.name}: time at depth ${depth} / cold page's`,
    sides["deep page"],
    sides["first page"],
    { atMost: 1 },
  );
}

/** The first page, and one far down, for a reader who follows very many accounts and has no inbox. */
export function coldPages(bench: Bench): Promise<void> {
  return onEachBackend(bench, compare);
}
