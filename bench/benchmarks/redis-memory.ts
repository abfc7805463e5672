import assert from "node:assert/strict";
import { seeded } from "../../src/workload/random.js";
import { accountName, Workload } from "../../src/workload/workload.js";
import type { Bench } from "../harness/bench.js";
import { assertSamePages, everyone, readAll } from "../harness/community.js";
import { alternate, type Sample } from "../harness/rounds.js";
import { type Deployment, ScaledOut } from "../harness/scaled-out.js";

const INBOX_SIZE = 800;
const FOLLOWS_EACH = 100;
/** Takes each inbox past its cap, so that both sides are trimming. */
const FILLING_ROUNDS = 9;
/** Uneven gaps between posts, since evenly spaced ids would pack better than real ones. */
const MEAN_GAP_MS = 2_000;

/** All that Redis holds for readers whose inboxes were filled by pushes, sampled as the pushes go on. */
export async function redisMemory(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const { seed, shape } = bench.workload.options;
  const accounts = size.fullInboxes;
  const alike = { ...shape, fameSkew: 0, followingSpread: 0 };
  const workload = new Workload({ seed, shape: alike, accounts, followsEach: FOLLOWS_EACH });
  const readers = everyone(workload);
  const dataset = { name: "alike", workload, oldPosts: 0, threshold: accounts };
  // Nobody reads while the inboxes fill, so by cost the posts would be left pulled.
  const rig = await ScaledOut.start(bench, dataset, { routeByCost: false });
  const { fanline, textbook } = rig;

  const usedBytes = ({ redis }: Deployment): Promise<number> => redis.usedBytes();
  const emptyBytes = new Map([
    [fanline, await usedBytes(fanline)],
    [textbook, await usedBytes(textbook)],
  ]);
  await rig.readAll(readers);

  const random = seeded(seed);
  let timeMs = Date.now() - 2 * MEAN_GAP_MS * accounts * (FILLING_ROUNDS + size.rounds + 1);
  let published = 0;
  async function publishUpTo(rounds: number): Promise<void> {
    for (; published < rounds; published++) {
      const posts = Array.from(workload.posts(accounts, published), ({ text }, author) => {
        timeMs += 2 * MEAN_GAP_MS * random();
        return { author: accountName(author), text, createdAt: new Date(timeMs).toISOString() };
      });
      await rig.publish(posts);
    }
  }

  async function weigh(side: Deployment, round: number): Promise<Sample> {
    await publishUpTo(FILLING_ROUNDS + round);
    const value = ((await usedBytes(side)) - (emptyBytes.get(side) as number)) / accounts;
    return { value, details: { " bytes an entry": value / INBOX_SIZE } };
  }

  const sides = await alternate(size.rounds, {
    Fanline: (round) => weigh(fanline, round),
    textbook: (round) => weigh(textbook, round),
  });

  for (const reader of readers)
    assert.equal(await textbook.redis.client.zcard(`inbox:${reader}`), INBOX_SIZE);
  await assertSamePages(fanline.server, textbook.server, readers);
  await readAll(fanline.server, readers);
  assert.equal((await fanline.server.stats()).rebuilds, accounts, "Some inboxes were lost");
  assert.equal((await fanline.worker.stats()).postsPulled, 0, "Some posts were not pushed");
  report.note(
    `${accounts} full inboxes of ${INBOX_SIZE}; the textbook keeps posts in Redis, and Fanline in its process`,
  );
  report.measured("bytes a reader", sides);
  report.ratio("Fanline / textbook", sides.Fanline, sides.textbook, { atMost: 1 / 8 });
}
