import assert from "node:assert/strict";
import pLimit from "p-limit";
import type { TransferRecord } from "../../src/model/records.js";
import { accountName } from "../../src/workload/workload.js";
import { tempFolder, waitUntil } from "../../test/support/servers/process.js";
import type { Bench } from "../harness/bench.js";
import { Arrivals, listen } from "../harness/live.js";
import { startFanline } from "../harness/processes.js";
import { importInto, openFanline } from "../harness/product.js";
import { alternate, type Sample, type Series } from "../harness/rounds.js";

const STREAMS = 10_000;
const OPENED_AT_ONCE = 100;
const TARGET_MS = 1_000;

interface Subject {
  post(post: { author: string; text: string }): Promise<unknown>;
  stats(): Promise<{ postLoads: number }>;
}

function* follows({ size }: Bench, readers: string[]): Generator<TransferRecord> {
  for (const [at, follower] of readers.entries()) {
    yield { kind: "follow", follower, followee: "star" };
    for (let step = 1; step < size.followsEach; step++)
      yield { kind: "follow", follower, followee: readers[(at + step) % readers.length] as string };
  }
}

async function measure(
  bench: Bench,
  name: string,
  feeds: Subject,
  arrivals: Arrivals,
  streams: number,
): Promise<void> {
  const { size, report, workload } = bench;
  async function round(): Promise<Sample> {
    const [post] = workload.posts(1);
    const { postLoads } = await feeds.stats();
    arrivals.count = 0;
    const startMs = performance.now();
    await feeds.post({ author: "star", text: post?.text ?? "" });
    await waitUntil("every stream to have the post", () => arrivals.count >= streams);
    assert.equal(arrivals.count, streams);
    assert.ok((await feeds.stats()).postLoads - postLoads <= 1, "the post was loaded more than once");
    return { value: arrivals.lastMs - startMs };
  }
  const sides = await alternate(size.rounds, { [name]: round });
  const ours = sides[name] as Series;
  const second = { name: "a second", samples: ours.samples.map(() => ({ value: TARGET_MS })) };
  report.measured("ms to the last stream", sides);
  report.ratio(`${name}: to the last stream / a second`, ours, second, { atMost: 1 });
}

/** The time from asking for a post until the last of many open streams has it. */
export async function liveStreams(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const readers = Array.from({ length: Math.min(STREAMS, size.accounts) }, (_, at) => accountName(at));
  const dataDir = tempFolder("bench");
  const limit = pLimit(OPENED_AT_ONCE);
  await importInto({ dataDir }, follows(bench, readers));
  report.note(`${readers.length} streams, of readers who follow ${size.followsEach} accounts each`);

  const library = await openFanline({ dataDir });
  bench.defer(() => library.close());
  const local = new Arrivals();
  const streams = readers.map((reader) => library.live(reader));
  await limit.map(streams, (stream) => stream.next());
  const reading = Promise.allSettled(
    streams.map(async (stream) => {
      for await (const { type } of stream) if (type === "post") local.note();
    }),
  );
  await measure(bench, "library", library, local, readers.length);
  await library.close();
  await reading;

  const server = await startFanline(bench, "serve", { dataDir });
  const remote = new Arrivals();
  await limit.map(readers, async (reader) => {
    const socket = await listen(server.port, reader, remote);
    bench.defer(() => socket.destroy());
  });
  await measure(bench, "HTTP", server, remote, readers.length);
}
