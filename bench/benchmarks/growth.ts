import assert from "node:assert/strict";
import type { Fanline } from "../../src/index.js";
import type { Bench } from "../harness/bench.js";
import { everyone, readAll, settled, spaced } from "../harness/community.js";
import { type Backend, type Dataset, mainDataset, onEachBackend, resized } from "../harness/datasets.js";
import { latency } from "../harness/latency.js";
import { openFanline } from "../harness/product.js";
import { alternate, type Sample } from "../harness/rounds.js";

const READERS = 50;
const WARM_PASSES = 20;
const NEW_POSTS = 500;

interface Subject {
  cold(): Promise<Sample>;
  /** Gives the warm side. No cold round may follow, since it would drop the inboxes. */
  warmUp(): Promise<() => Promise<Sample>>;
}

async function subject(bench: Bench, backend: Backend, dataset: Dataset): Promise<Subject> {
  const { options, forget } = await backend.open(bench, dataset);
  const readers = spaced(everyone(dataset.workload), READERS);
  const read = (feeds: Fanline, names: string[]): Promise<Sample> =>
    latency(names, (name) => feeds.timeline(name));
  return {
    async cold() {
      await forget();
      const feeds = await openFanline(options);
      try {
        const sample = await read(feeds, readers);
        assert.equal((await feeds.stats()).inboxHits, 0, "A cold page came from an inbox");
        return sample;
      } finally {
        await feeds.close();
      }
    },
    async warmUp() {
      await forget();
      const feeds = await openFanline(options);
      bench.defer(() => feeds.close());
      await readAll(feeds, readers);
      await feeds.batch(Array.from(dataset.workload.posts(NEW_POSTS), (post) => ({ op: "post", ...post })));
      await settled(feeds);
      await readAll(feeds, readers);
      return async () => {
        const { rebuilds } = await feeds.stats();
        const sample = await read(feeds, Array(WARM_PASSES).fill(readers).flat());
        assert.equal((await feeds.stats()).rebuilds, rebuilds, "A warm page was a rebuild");
        return sample;
      };
    },
  };
}

async function compare(bench: Bench, backend: Backend): Promise<void> {
  const { size, report } = bench;
  const small = await subject(
    bench,
    backend,
    resized(bench, "tenth", size.accounts / 10, size.oldPosts / 10),
  );
  const large = await subject(bench, backend, mainDataset(bench));
  const cold = await alternate(size.rounds, { "cold, small": small.cold, "cold, large": large.cold });
  const warm = await alternate(size.rounds, {
    "warm, small": await small.warmUp(),
    "warm, large": await large.warmUp(),
  });
  report.measured("ms", { ...cold, ...warm });
  report.ratio(`${backend.name}: cold time, 10x the data`, cold["cold, large"], cold["cold, small"], {
    atMost: 1.5,
  });
  report.ratio(`${backend.name}: warm time, 10x the data`, warm["warm, large"], warm["warm, small"], {
    atMost: 1.5,
  });
}

/** The latency of a page, through the library, with ten times the accounts, follows and posts. */
export function growth(bench: Bench): Promise<void> {
  assert.ok(!bench.graphFile, "A graph from a file has only one size");
  return onEachBackend(bench, compare);
}
