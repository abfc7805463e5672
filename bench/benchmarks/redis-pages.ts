import assert from "node:assert/strict";
import type { Bench } from "../harness/bench.js";
import { assertHybridPages, assertSamePages, readersOf, whileWarm } from "../harness/community.js";
import { keyRequests, pageRate, profileIfWanted, tokenRequests } from "../harness/page-load.js";
import { alternate } from "../harness/rounds.js";
import { ScaledOut } from "../harness/scaled-out.js";

/** Warm pages over HTTP from Postgres and Redis, against the textbook design. */
export async function redisPages(bench: Bench): Promise<void> {
  const { size, workload, report } = bench;
  const readers = readersOf(bench);
  const rig = await ScaledOut.start(bench, workload, size.oldPosts);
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
  await profileIfWanted(bench, "redis-pages", fanline.server);
}
