import assert from "node:assert/strict";
import type { Bench } from "../harness/bench.js";
import { readersOf } from "../harness/community.js";
import { FIXED_ROUTING, mainDataset, postgresCopy } from "../harness/datasets.js";
import { farAway } from "../harness/far-postgres.js";
import { startFanline } from "../harness/processes.js";
import { median } from "../harness/rounds.js";
import { startCache } from "../harness/stack.js";

const ROUND_TRIP_MS = 50;
const READERS = 1_000;

/** A new server, an empty Redis and a distant Postgres, and every reader at once. None may be refused. */
export async function coldStart(bench: Bench): Promise<void> {
  const databaseUrl = await farAway(bench, await postgresCopy(bench, mainDataset(bench)), ROUND_TRIP_MS);
  const { url: redisUrl } = await startCache(bench);
  const server = await startFanline(bench, "serve", { databaseUrl, redisUrl, ...FIXED_ROUTING });
  const readers = readersOf(bench).slice(0, READERS);
  const startMs = performance.now();
  const pages = await Promise.allSettled(
    readers.map((reader) => server.timeline(reader).then(() => performance.now() - startMs)),
  );
  const timesMs = pages.flatMap((page) => (page.status === "fulfilled" ? page.value : []));
  const [middle, last] = [median(timesMs), Math.max(...timesMs)].map((ms) => (ms / 1_000).toFixed(1));
  bench.report.note(
    `${timesMs.length} of ${readers.length} were answered: half in ${middle} s, all in ${last} s`,
  );
  assert.ifError(pages.find((page) => page.status === "rejected")?.reason);
}
