import assert from "node:assert/strict";
import { accountName, type Workload } from "../../src/workload/workload.js";
import type { Bench } from "../harness/bench.js";
import { assertSamePages, everyone } from "../harness/community.js";
import { activeDataset } from "../harness/datasets.js";
import { meter } from "../harness/meter.js";
import { alternate, type Sample } from "../harness/rounds.js";
import { type Deployment, ScaledOut } from "../harness/scaled-out.js";

/** Each author posts once a pass. In the first, a worker cannot yet have the author's followers cached. */
const PASSES = ["first posts", "second posts"];

/** One round's posts. All are by different authors, so none can share a write with another. */
interface Burst {
  authors: string[];
  deliveries: number;
}

/** Deals out the accounts whose posts are pushed. */
function dealBursts(workload: Workload, threshold: number, count: number): Burst[] {
  const bursts = Array.from({ length: count }, (): Burst => ({ authors: [], deliveries: 0 }));
  for (const [account, followers] of workload.followerCounts().entries()) {
    if (followers > threshold) continue;
    const burst = bursts[account % count] as Burst;
    burst.authors.push(accountName(account));
    // A post goes to its author's inbox too.
    burst.deliveries += followers + 1;
  }
  return bursts;
}

/** Both workers are frozen while a burst is queued, and each is timed from when it is let go. */
class Race {
  private queued: Burst | undefined;
  private readonly cpuBefore = new Map<Deployment, number>();

  constructor(
    private readonly rig: ScaledOut,
    private readonly workload: Workload,
  ) {}

  async run(side: Deployment, burst: Burst): Promise<Sample> {
    if (this.queued !== burst) await this.queue(burst);
    const { value, details } = await meter({ Redis: side.redis }, async () => {
      side.worker.process.resume();
      await side.drained();
      return burst.deliveries;
    });
    const workerMicros = (await side.worker.cpuMicros()) - (this.cpuBefore.get(side) as number);
    return { value, details: { " µs worker": workerMicros / burst.deliveries, ...details } };
  }

  private async queue(burst: Burst): Promise<void> {
    const { rig, workload } = this;
    this.queued = burst;
    for (const side of [rig.fanline, rig.textbook]) {
      this.cpuBefore.set(side, await side.worker.cpuMicros());
      side.worker.process.pause();
    }
    const texts = [...workload.posts(burst.authors.length)];
    await rig.queueForTextbook(
      await rig.store(burst.authors.map((author, at) => ({ ...texts[at], author }))),
    );
  }
}

/** How fast one worker empties a queue of posts into the inboxes of followers who are all active. */
export async function deliveries(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const dataset = { ...activeDataset(bench), threshold: size.threshold };
  const { workload } = dataset;
  const { accounts } = workload.options;
  const rig = await ScaledOut.start(bench, dataset);
  const { fanline, textbook } = rig;
  await rig.readAll(everyone(workload));

  const bursts = dealBursts(workload, size.threshold, size.rounds + 1);
  const posts = bursts.reduce((sum, { authors }) => sum + authors.length, 0);
  const delivered = bursts.reduce((sum, burst) => sum + burst.deliveries, 0);
  const race = new Race(rig, workload);
  for (const pass of PASSES) {
    const before = await fanline.worker.stats();
    const sides = await alternate(size.rounds, {
      Fanline: (round) => race.run(fanline, bursts[round] as Burst),
      textbook: (round) => race.run(textbook, bursts[round] as Burst),
    });
    const after = await fanline.worker.stats();
    assert.equal(after.postsPushed - before.postsPushed, posts, "Not every post was pushed, once");
    assert.equal(after.inboxWrites - before.inboxWrites, delivered, "A delivery is not one inbox write");
    await assertSamePages(fanline.server, textbook.server, everyone(workload));
    report.note(
      `${pass}: ${posts} authors, ${delivered} deliveries to ${accounts} inboxes; ` +
        `Fanline read ${after.followerScans - before.followerScans} follower lists`,
    );
    report.measured("deliveries/s", sides);
    report.ratio(`${pass}: Fanline / textbook`, sides.Fanline, sides.textbook, { atLeast: 5 });
  }
}
