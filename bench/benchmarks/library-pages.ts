import assert from "node:assert/strict";
import type { Fanline } from "../../src/index.js";
import type { Bench } from "../harness/bench.js";
import {
  assertSamePages,
  readAll,
  readersOf,
  spaced,
  warmEmbedded,
  whileWarm,
} from "../harness/community.js";
import { embeddedCopy, FIXED_ROUTING } from "../harness/datasets.js";
import { meter, thisProcess } from "../harness/meter.js";
import { openFanline } from "../harness/product.js";
import { alternate, type Sample } from "../harness/rounds.js";

const COLD_READERS = 500;

/** The library's pages, parsed into objects: warm, and the first that a new instance gives each reader. */
export async function libraryPages(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const readers = readersOf(bench);
  const options = { dataDir: await embeddedCopy(bench), threshold: size.threshold, ...FIXED_ROUTING };
  const feeds = await openFanline(options);
  bench.defer(() => feeds.close());
  await warmEmbedded(bench, feeds);

  async function withNewInstance<Result>(use: (fresh: Fanline) => Promise<Result>): Promise<Result> {
    const fresh = await openFanline(options);
    return use(fresh).finally(() => fresh.close());
  }

  async function readWarm(): Promise<number> {
    let pages = 0;
    for (const deadline = performance.now() + size.roundMs; performance.now() < deadline; )
      pages += await readAll(feeds, readers);
    return pages;
  }

  async function readCold(fresh: Fanline): Promise<Sample> {
    const some = spaced(readers, COLD_READERS);
    const sample = await meter({ process: thisProcess }, () => readAll(fresh, some));
    assert.equal((await fresh.stats()).rebuilds, some.length);
    return sample;
  }

  await withNewInstance((fresh) => assertSamePages(feeds, fresh, readers));
  const sides = await whileWarm(bench, feeds, () =>
    alternate(size.rounds, {
      warm: () => meter({ process: thisProcess }, readWarm),
      cold: () => withNewInstance(readCold),
    }),
  );
  report.measured("pages/s", sides);
  report.ratio("warm / cold", sides.warm, sides.cold);
}
