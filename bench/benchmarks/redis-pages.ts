import assert from "node:assert/strict";
import type { Bench } from "../harness/bench.js";
import {
  assertHybridPages,
  assertSamePages,
  inParallel,
  readAll,
  readersOf,
  whileWarm,
} from "../harness/community.js";
import { mainDataset } from "../harness/datasets.js";
import { keyRequests, pageRate, profileIfWanted, tailLatency, tokenRequests } from "../harness/page-load.js";
import { startFanline } from "../harness/processes.js";
import { alternate, median } from "../harness/rounds.js";
import { ScaledOut } from "../harness/scaled-out.js";

/** The fixed arrival rate, as a share of the most that the textbook can serve. */
const LOAD_SHARE = 0.5;
const CACHE_SHARE = 0.1;
/** What the cache charges for a post, besides its JSON. */
const ENTRY_BYTES = 230;

/** A second server on the same inboxes, whose post cache holds a tenth of the posts on the readers' pages. */
async function compareWithSmallCache(bench: Bench, { fanline, textbook, options }: ScaledOut): Promise<void> {
  const { size, report } = bench;
  const readers = readersOf(bench);
  const bytesById = new Map<string, number>();
  await inParallel(readers, async (reader) => {
    for (const post of (await fanline.server.timeline(reader)).items)
      bytesById.set(post.id, ENTRY_BYTES + Buffer.byteLength(JSON.stringify(post)));
  });
  const bytes = [...bytesById.values()].reduce((sum, each) => sum + each, 0);
  const postCacheMemory = `${Math.round(CACHE_SHARE * bytes)}B`;
  const server = await startFanline(bench, "serve", { ...options, worker: false, postCacheMemory });
  await readAll(server, readers);
  await assertSamePages(server, textbook.server, readers);
  report.note(`${bytesById.size} posts are read, in ${bytes} bytes; the cache has ${postCacheMemory}`);

  const requests = keyRequests(bench);
  const { postLoads } = await server.stats();
  const sides = await whileWarm(bench, server, () =>
    alternate(size.rounds, {
      "small cache": pageRate(bench, server, requests, { Redis: fanline.redis }),
      textbook: pageRate(bench, textbook.server, requests, { Redis: textbook.redis }),
    }),
  );
  assert.ok((await server.stats()).postLoads > postLoads, "Every post fitted in the cache");
  report.measured("pages/s", sides);
  report.ratio("posts 10x the cache / textbook", sides["small cache"], sides.textbook, { atLeast: 2 });
  await profileIfWanted(bench, "small-cache", server);
}

/** Warm pages over HTTP from Postgres and Redis, against the textbook design. */
export async function redisPages(bench: Bench): Promise<void> {
  const { size, workload, report } = bench;
  const readers = readersOf(bench);
  const rig = await ScaledOut.start(bench, mainDataset(bench));
  const { fanline, textbook } = rig;
  await rig.readAll(readers);
  const posts = await rig.publish(workload.posts(size.newPosts));
  const { inboxWrites, postsPulled } = await fanline.worker.stats();
  assert.ok(inboxWrites > 0 && postsPulled > 0, "Fan-out did not both push and pull");
  await rig.readAll(readers);
  await assertHybridPages(bench, fanline.server, posts);
  await assertSamePages(fanline.server, textbook.server, readers);

  const [withKey, withTokens] = [keyRequests(bench), await tokenRequests(bench, fanline.server)];
  const sides = await whileWarm(bench, fanline.server, () =>
    alternate(size.rounds, {
      "admin key": pageRate(bench, fanline.server, withKey, { Redis: fanline.redis }),
      textbook: pageRate(bench, textbook.server, withKey, { Redis: textbook.redis }),
      tokens: pageRate(bench, fanline.server, withTokens, { Redis: fanline.redis }),
    }),
  );
  report.measured("pages/s", sides);
  for (const ours of [sides["admin key"], sides.tokens])
    report.ratio(`${ours.name} / textbook`, ours, sides.textbook, { atLeast: 4 });

  const rate = Math.ceil(LOAD_SHARE * median(sides.textbook.samples.map(({ value }) => value)));
  report.note(`latency at ${rate} arrivals a second, counted from when each was due`);
  const tails = await alternate(size.rounds, {
    "admin key": tailLatency(bench, fanline.server, withKey, rate),
    textbook: tailLatency(bench, textbook.server, withKey, rate),
    tokens: tailLatency(bench, fanline.server, withTokens, rate),
  });
  report.measured("ms p99", tails);
  for (const ours of [tails["admin key"], tails.tokens])
    report.ratio(`p99: ${ours.name} / textbook`, ours, tails.textbook, { atMost: 1 });
  await compareWithSmallCache(bench, rig);
  await profileIfWanted(bench, "redis-pages", fanline.server);
}
