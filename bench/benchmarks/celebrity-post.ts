import assert from "node:assert/strict";
import type { TransferRecord } from "../../src/model/records.js";
import { accountName } from "../../src/workload/workload.js";
import { tempFolder } from "../../test/support/servers/process.js";
import type { Bench } from "../harness/bench.js";
import { type Feeds, readAll, settled, spaced } from "../harness/community.js";
import { FIXED_ROUTING } from "../harness/datasets.js";
import { startFanline } from "../harness/processes.js";
import { importInto, openFanline } from "../harness/product.js";
import { alternate, median, type Sample } from "../harness/rounds.js";
import { StallWatch } from "../servers/stall-watch.js";

const POSTS_PER_ROUND = 20;

interface Subject {
  name: string;
  strategy: "hybrid" | "push";
  feeds: Feeds;
  stalls: { start(): Promise<unknown>; stop(): Promise<number> };
}

function* followsOfStar(followers: number): Generator<TransferRecord> {
  for (let at = 0; at < followers; at++)
    yield { kind: "follow", follower: accountName(at), followee: "star" };
}

/** The median time of a post. Each is made straight after the last, so it meets whatever fan-out that one began. */
async function postRound(
  bench: Bench,
  { feeds, stalls }: Subject,
  author: string,
  reader: string,
): Promise<Sample> {
  const timesMs: number[] = [];
  let duringFanout = 0;
  await stalls.start();
  for (const { text } of bench.workload.posts(POSTS_PER_ROUND)) {
    if ((await feeds.stats()).unsettled > 0) duringFanout++;
    const startMs = performance.now();
    const { id } = await feeds.post({ author, text });
    timesMs.push(performance.now() - startMs);
    assert.equal((await feeds.timeline(reader)).items[0]?.id, id, `${reader} did not see the post at once`);
  }
  await settled(feeds);
  return {
    value: median(timesMs),
    details: {
      "% made during fan-out": (100 * duringFanout) / POSTS_PER_ROUND,
      " ms longest stall": await stalls.stop(),
    },
  };
}

async function compare(bench: Bench, subject: Subject): Promise<void> {
  const { size, report } = bench;
  const { name, strategy, feeds, stalls } = subject;
  const followers = Array.from({ length: size.starFollowers }, (_, at) => at);
  const last = accountName(size.starFollowers - 1);
  const readers = [...spaced(followers, size.readers).map(accountName), last];
  await readAll(feeds, readers);

  // The first post finds no list of followers cached, and the rounds would not count it.
  await stalls.start();
  await feeds.post({ author: "star", text: "First" });
  await settled(feeds);
  report.note(
    `${name}, ${strategy}: the first post's longest stall was ${(await stalls.stop()).toFixed(1)} ms`,
  );
  const { inboxWrites } = await feeds.stats();
  assert.equal(inboxWrites, strategy === "push" ? readers.length : 0);

  const sides = await alternate(size.rounds, {
    star: () => postRound(bench, subject, "star", last),
    "no followers": () => postRound(bench, subject, "loner", "loner"),
  });
  report.measured("ms a post", sides);
  report.ratio(`${name}, ${strategy}: star / no followers`, sides.star, sides["no followers"], { atMost: 2 });
}

/** The time that a durable post takes, for an account with very many followers and for one with none. */
export async function celebrityPost(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const dataDir = tempFolder("bench");
  await importInto({ dataDir }, followsOfStar(size.starFollowers));
  report.note(
    `${size.starFollowers} followers, ${size.readers + 1} with inboxes; the last reads after every post`,
  );

  for (const strategy of ["hybrid", "push"] as const) {
    const library = await openFanline({ dataDir, strategy, ...FIXED_ROUTING });
    await compare(bench, { name: "library", strategy, feeds: library, stalls: new StallWatch() }).finally(
      () => library.close(),
    );

    const server = await startFanline(bench, "serve", { dataDir, strategy, ...FIXED_ROUTING });
    const stalls = {
      start: () => server.ask("watchStalls"),
      stop: () => server.ask<number>("longestStallMs"),
    };
    await compare(bench, { name: "HTTP", strategy, feeds: server, stalls });
    await server.process.stop();
  }
}
