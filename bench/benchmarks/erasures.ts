import { setTimeout as sleep } from "node:timers/promises";
import type { Fanline, Write } from "../../src/index.js";
import type { Bench } from "../harness/bench.js";
import { type Backend, onEachBackend } from "../harness/datasets.js";
import { meter, thisProcess } from "../harness/meter.js";
import { openFanline } from "../harness/product.js";
import { median, type Series } from "../harness/rounds.js";

const SMALL_WAVE = 5_000;
const BATCH = 1_000;
const READ_EVERY_MS = 10;
const QUIET_READS = 100;
const PATIENCE_MS = 600_000;

const once = (name: string, value: number): Series => ({ name, samples: [{ value }] });

async function forEach(feeds: Fanline, count: number, write: (name: string) => Write): Promise<void> {
  for (let from = 0; from < count; from += BATCH)
    await feeds.batch(
      Array.from({ length: Math.min(BATCH, count - from) }, (_, at) => write(`account${from + at}`)),
    );
}

/** The median time of a bystander's notifications. It counts from when each read was due, so a busy process shows. */
async function readUntil(feeds: Fanline, done: (reads: number) => Promise<boolean>): Promise<number> {
  const timesMs: number[] = [];
  const deadline = performance.now() + PATIENCE_MS;
  do {
    const dueMs = performance.now() + READ_EVERY_MS;
    if (dueMs > deadline) throw new Error("The wave took more than ten minutes");
    await sleep(READ_EVERY_MS);
    await feeds.notifications("bystander");
    timesMs.push(performance.now() - dueMs);
  } while (!(await done(timesMs.length)));
  return median(timesMs);
}

/** Each account has posted, and has followed one victim. A subscriber is away, so every erased name has to be kept. */
async function wave(bench: Bench, backend: Backend, count: number): Promise<Series> {
  const feeds = await openFanline((await backend.open(bench)).options);
  try {
    await (await feeds.subscribe("away", () => {})).close();
    for (let at = 0; at < 10; at++) await feeds.follow(`friend${at}`, "bystander");
    await forEach(feeds, count, (author) => ({ op: "post", author, text: "Buy now" }));
    await forEach(feeds, count, (follower) => ({ op: "follow", follower, followee: "victim" }));
    await readUntil(feeds, async () => (await feeds.notifications("victim")).items[0]?.count === count);
    const quietMs = await readUntil(feeds, async (reads) => reads === QUIET_READS);
    let busyMs = 0;
    const sample = await meter({ process: thisProcess }, async () => {
      await forEach(feeds, count, (account) => ({ op: "erase", account }));
      busyMs = await readUntil(feeds, async () => (await feeds.getAccount("victim")).followerCount === 0);
      return count;
    });
    const name = `${backend.name}: others' reads, purging ${count} / before`;
    bench.report.ratio(name, once("purging", busyMs), once("before", quietMs), { atMost: 2 });
    return { name: `${count} accounts`, samples: [sample] };
  } finally {
    await feeds.close();
  }
}

/** Erases and purges a wave of accounts, and then one ten times as large. */
export function erasures(whole: Bench): Promise<void> {
  return onEachBackend(whole, async (bench, backend) => {
    const count = Math.min(SMALL_WAVE, bench.size.accounts / 2);
    const [small, large] = [await wave(bench, backend, count), await wave(bench, backend, 10 * count)];
    bench.report.measured("accounts/s", { small, large });
    bench.report.ratio(`${backend.name}: rate, 10x the accounts`, large, small, { atLeast: 0.8 });
  });
}
