import assert from "node:assert/strict";
import { createClient } from "../../src/client/index.js";
import type { TransferRecord } from "../../src/model/records.js";
import type { Bench } from "../harness/bench.js";
import { inParallel, readAll, readersOf, settled, spaced, whileWarm } from "../harness/community.js";
import { type Backend, mainDataset, onEachBackend } from "../harness/datasets.js";
import { encodeGet } from "../harness/load.js";
import { pageRate, whilePosting } from "../harness/page-load.js";
import { ADMIN_KEY, startFanline, timelinePath } from "../harness/processes.js";
import { importInto } from "../harness/product.js";
import { alternate, type Sample } from "../harness/rounds.js";

const CELEBRITIES = 500;
const READERS = 100;

const stars = Array.from({ length: CELEBRITIES }, (_, at) => `star${at}`);
const fans = Array.from({ length: READERS }, (_, at) => `fan${at}`);

function* followsOfFans(): Generator<TransferRecord> {
  for (const follower of fans) for (const followee of stars) yield { kind: "follow", follower, followee };
}

async function compare(bench: Bench, backend: Backend): Promise<void> {
  const { size, workload, report } = bench;
  const { options } = await backend.open(bench, mainDataset(bench));
  await importInto(options, followsOfFans());
  const server = await startFanline(bench, "serve", options);
  const client = createClient({ url: `http://127.0.0.1:${server.port}`, token: ADMIN_KEY });
  const readers = spaced(readersOf(bench), READERS);
  // No graph of this size has so many above the threshold. A pin gives their posts the same route.
  await inParallel(stars, (star) => client.pin(star, "pull"));
  await readAll(server, [...readers, ...fans]);
  await inParallel(workload.posts(size.newPosts / 5), (post) => server.post(post));
  await settled(server);

  const texts = [...workload.posts(CELEBRITIES)];
  let turn = 0;
  const starPosts = (): Promise<unknown> => {
    const at = turn++ % CELEBRITIES;
    return server.post({ ...texts[at], author: stars[at] as string });
  };
  const { postsPulled } = await server.stats();
  await inParallel([...stars, ...stars], starPosts);
  await settled(server);
  assert.equal((await server.stats()).postsPulled - postsPulled, 2 * CELEBRITIES);

  const polls = await inParallel(readers, async (reader) => {
    const cursor = (await server.timeline(reader)).newer;
    assert.deepEqual((await client.timeline(reader, { cursor })).items, []);
    return `${timelinePath(reader)}?${new URLSearchParams({ cursor })}`;
  });
  const rate = (paths: string[]): (() => Promise<Sample>) =>
    whilePosting(
      pageRate(
        bench,
        server,
        paths.map((path) => encodeGet(path, ADMIN_KEY)),
      ),
      starPosts,
    );
  const sides = await whileWarm(bench, server, () =>
    alternate(size.rounds, {
      "empty poll": rate(polls),
      ordinary: rate(readers.map(timelinePath)),
      "500 celebrities": rate(fans.map(timelinePath)),
    }),
  );
  const last = await server.post({ author: "star0", text: "Last" });
  assert.deepEqual((await server.timeline("fan0")).items[0], last);
  report.measured("pages/s", sides);
  report.ratio(`${backend.name}: empty polls / warm pages`, sides["empty poll"], sides.ordinary, {
    atLeast: 1,
  });
  report.ratio(
    `${backend.name}: time with 500 celebrities / ordinary`,
    sides.ordinary,
    sides["500 celebrities"],
    { atMost: 3 },
  );
}

/** A poll that finds nothing, and a reader of celebrities who keep posting, against an ordinary warm page. */
export function readerKinds(bench: Bench): Promise<void> {
  return onEachBackend(bench, compare);
}
