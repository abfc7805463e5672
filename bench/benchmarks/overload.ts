import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { NewPost, Post } from "../../src/index.js";
import type { TransferRecord } from "../../src/model/records.js";
import { DEFINITIONS, type SettingOptions } from "../../src/settings/definitions.js";
import { FIXED_ROUTING } from "../../src/simulate/candidates.js";
import { accountName } from "../../src/workload/workload.js";
import type { Bench } from "../harness/bench.js";
import { readAll } from "../harness/community.js";
import { meter } from "../harness/meter.js";
import { importInto } from "../harness/product.js";
import { startDurablePostgres } from "../harness/scaled-out.js";
import {
  copyDatabase,
  filledDatabase,
  play,
  postBatch,
  queryIn,
  type Stack,
  startStack,
} from "../harness/stack.js";

const OVERLOAD = 10;
const BURST_MS = 4_000;
const WATCH_MS = 20_000;
const TICK_MS = 100;
const TARGET = { lagMs: 3_000, withinMs: 10_000 };
/** As many followers as an author can have and still share the light lane with ordinary authors. */
const MOST_READERS = 2_000;
const ORDINARY_AUTHORS = 50;
/** A worker's pass, and the largest batch. */
const PASS = 1_000;
const PAGE = 20;

/** Each reader follows nearly all the loud authors, and one ordinary author. */
class Crowd {
  readonly readers: string[];
  private readonly loud: number;
  private posted = 0;

  constructor({ size }: Bench) {
    this.readers = Array.from({ length: Math.min(MOST_READERS, size.readers) }, (_, at) => accountName(at));
    this.loud = Math.ceil(this.readers.length / 5);
  }

  followees(reader: number): string[] {
    const loud = Array.from({ length: this.loud }, (_, at) => at).filter((at) => (at + reader) % 16 !== 0);
    return [...loud.map((at) => `loud${at}`), `ordinary${reader % ORDINARY_AUTHORS}`];
  }

  *follows(): Generator<TransferRecord> {
    for (const [reader, follower] of this.readers.entries())
      for (const followee of this.followees(reader)) yield { kind: "follow", follower, followee };
  }

  loudPosts(count: number): NewPost[] {
    return Array.from({ length: count }, () => ({
      author: `loud${this.posted++ % this.loud}`,
      text: "Look!",
    }));
  }
}

/** Posts a second that the worker clears when they are all waiting for it. The first pass loads the followers. */
async function capacityOf({ server, worker }: Stack, crowd: Crowd): Promise<number> {
  await postBatch(server, crowd.loudPosts(PASS));
  await play(server, []);
  worker.process.pause();
  await postBatch(server, crowd.loudPosts(PASS));
  const { value } = await meter({}, async () => {
    worker.process.resume();
    await play(server, []);
    return PASS;
  });
  return value;
}

/** How long the oldest unsettled post of an ordinary author has waited. */
async function ordinaryLagMs(url: string): Promise<number> {
  const [row] = await queryIn<{ oldest: string | null }>(
    url,
    `select min(time_ms) as oldest from fanline.jobs
     where owner in (select id from fanline.accounts where name like 'ordinary%')`,
  );
  return row?.oldest ? Date.now() - Number(row.oldest) : 0;
}

async function burst(
  bench: Bench,
  name: string,
  stack: Stack,
  crowd: Crowd,
  capacity: number,
): Promise<boolean> {
  const { server, worker, options } = stack;
  const before = await worker.stats();
  const total = Math.round((OVERLOAD * capacity * BURST_MS) / 1_000);
  const posts: Post[] = [];
  const seen = { sent: 0, sentByMs: 0, worstLagMs: 0, lateUntilMs: 0, lagMs: 0, pages: 0 };
  const startMs = performance.now();
  const elapsedMs = (): number => performance.now() - startMs;

  // One writer, so that what each page must hold is known exactly.
  for (let tick = 0; elapsedMs() < WATCH_MS; tick++) {
    posts.push(await server.post({ author: `ordinary${tick % ORDINARY_AUTHORS}`, text: "Hello" }));
    const due = Math.min(total, Math.ceil((total * (elapsedMs() + TICK_MS)) / BURST_MS));
    while (seen.sent < due) {
      const batch = crowd.loudPosts(Math.min(PASS, due - seen.sent));
      posts.push(...(await postBatch(server, batch)));
      seen.sent += batch.length;
      seen.sentByMs = elapsedMs();
    }
    const reader = (tick * 37) % crowd.readers.length;
    const followed = new Set(crowd.followees(reader));
    const expected = posts
      .filter(({ author }) => followed.has(author))
      .slice(-PAGE)
      .reverse();
    const { items } = await server.timeline(accountName(reader));
    assert.deepEqual(items.slice(0, expected.length), expected, `${name}: a page was wrong`);
    seen.pages++;
    if (tick % 2 === 0) {
      seen.lagMs = await ordinaryLagMs(options.databaseUrl as string);
      seen.worstLagMs = Math.max(seen.worstLagMs, seen.lagMs);
      if (seen.lagMs >= TARGET.lagMs) seen.lateUntilMs = elapsedMs();
    }
    await sleep(Math.max(0, (tick + 1) * TICK_MS - elapsedMs()));
  }

  const seconds = (ms: number): string => `${(ms / 1_000).toFixed(1)} s`;
  const multiple = (1_000 * seen.sent) / Math.max(BURST_MS, seen.sentByMs) / capacity;
  const after = await worker.stats();
  const limit = seconds(TARGET.lagMs);
  let outcome = `never reached ${limit}`;
  if (seen.lateUntilMs > 0) outcome = `was back under ${limit} after ${seconds(seen.lateUntilMs)}`;
  if (seen.lagMs >= TARGET.lagMs) outcome = `was still over ${limit} after ${seconds(WATCH_MS)}`;
  bench.report.note(
    `${name}: ${seen.sent} posts at ${multiple.toFixed(1)}x capacity; ordinary lag peaked at ${seconds(seen.worstLagMs)} and ${outcome}; ` +
      `${after.postsPulled - before.postsPulled} posts pulled; ${seen.pages} pages exact`,
  );
  return multiple >= 0.95 * OVERLOAD && seen.lateUntilMs <= TARGET.withinMs;
}

/** A burst of ten times what one worker can push, from authors below the threshold. Times are from its start. */
export async function overload(bench: Bench): Promise<void> {
  const crowd = new Crowd(bench);
  const postgres = await startDurablePostgres(bench);
  await filledDatabase(postgres, "crowd", (databaseUrl) => importInto({ databaseUrl }, crowd.follows()));
  const start = async (name: string, options: SettingOptions): Promise<Stack> => {
    const stack = await startStack(bench, {
      ...options,
      databaseUrl: await copyDatabase(postgres, "crowd", name),
    });
    await readAll(stack.server, crowd.readers);
    return stack;
  };

  const fixed = await start("fixed", FIXED_ROUTING);
  const capacity = await capacityOf(fixed, crowd);
  bench.report.note(`one worker clears ${Math.round(capacity)} of these posts a second`);
  await burst(bench, "without the governor", fixed, crowd, capacity);
  await fixed.stop();

  // The other rules stay out of play, so that the governor is the one difference.
  const governed = await start("governed", {
    ...FIXED_ROUTING,
    lagObjective: DEFINITIONS.lagObjective.default,
  });
  const met = await burst(bench, "with the governor", governed, crowd, capacity);
  bench.report.note(
    `target, at ${OVERLOAD}x: under ${TARGET.lagMs} ms within ${TARGET.withinMs} ms: ${met ? "met" : "MISSED"}`,
  );
}
