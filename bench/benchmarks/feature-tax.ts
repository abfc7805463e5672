import { createClient } from "../../src/client/index.js";
import type { Post, Write } from "../../src/index.js";
import { LIMITS } from "../../src/model/limits.js";
import { waitUntil } from "../../test/support/servers/process.js";
import type { Bench } from "../harness/bench.js";
import {
  assertSamePages,
  everyone,
  inParallel,
  type Readable,
  readAll,
  settled,
  spaced,
  whileWarm,
} from "../harness/community.js";
import { activeDataset, type Backend, onEachBackend } from "../harness/datasets.js";
import { Arrivals, listen } from "../harness/live.js";
import { encodeGet } from "../harness/load.js";
import { pageRate, whilePosting } from "../harness/page-load.js";
import { ADMIN_KEY, type Probed, startFanline, timelinePath } from "../harness/processes.js";
import { alternate, type Sample } from "../harness/rounds.js";

const STREAMS = 200;
const PRIVATE_ONE_IN = 5;
const LIKES = 3;

async function applyAll(server: Probed, writes: Write[]): Promise<void> {
  for (let at = 0; at < writes.length; at += LIMITS.writesPerBatch)
    await server.send("/v1/batch", { writes: writes.slice(at, at + LIMITS.writesPerBatch) });
  await settled(server);
}

/** The others mute and block one another, like what they read, go private and listen. No reader's page changes. */
async function useFeatures(bench: Bench, server: Probed, others: string[]): Promise<Arrivals> {
  const writes = await inParallel(others.entries(), async ([at, account]): Promise<Write[]> => {
    const other = (step: number): string => others[(at + step) % others.length] as string;
    const { items } = await server.timeline(account);
    return [
      ...items.slice(0, LIKES).map(({ id }): Write => ({ op: "react", post: id, kind: "like", account })),
      { op: "mute", account, target: other(1) },
      { op: "block", account, target: other(2) },
      { op: "updateAccount", account, private: at % PRIVATE_ONE_IN === 0 },
    ];
  });
  // Likes go first, since a block would refuse some.
  await applyAll(
    server,
    writes.flat().sort((a, b) => Number(b.op === "react") - Number(a.op === "react")),
  );
  const client = createClient({ url: `http://127.0.0.1:${server.port}`, token: ADMIN_KEY });
  const author = (await server.timeline(others[0] as string)).items[0]?.author as string;
  await client.post({ author: "herald", notify: [author] });
  await waitUntil("a notification", async () => (await client.notifications(author)).unread > 0);

  const arrivals = new Arrivals();
  await inParallel(spaced(others, STREAMS), async (account) => {
    const socket = await listen(server.port, account, arrivals);
    bench.defer(() => socket.destroy());
  });
  return arrivals;
}

/** The two communities made their new posts at different times. */
function timeless(server: Probed): Readable {
  const blank = (post: Post): Post => ({ ...post, id: "", createdAt: "" });
  return { timeline: async (reader) => ({ items: (await server.timeline(reader)).items.map(blank) }) };
}

async function compare(bench: Bench, backend: Backend): Promise<void> {
  const { size, report } = bench;
  const dataset = activeDataset(bench);
  const accounts = everyone(dataset.workload);
  const readers = accounts.filter((_, at) => at % 2 === 1);
  const others = accounts.filter((_, at) => at % 2 === 0);
  const posts = [...dataset.workload.posts(accounts.length)];
  async function start(): Promise<Probed> {
    const server = await startFanline(bench, "serve", (await backend.open(bench, dataset)).options);
    await readAll(server, accounts);
    await applyAll(
      server,
      posts.map((post) => ({ op: "post", ...post })),
    );
    return server;
  }
  const [unused, used] = await Promise.all([start(), start()]);
  const arrivals = await useFeatures(bench, used, others);
  await Promise.all([readAll(unused, readers), readAll(used, readers)]);
  await assertSamePages(timeless(used), timeless(unused), readers);

  const requests = readers.map((reader) => encodeGet(timelinePath(reader), ADMIN_KEY));
  function rate(server: Probed): () => Promise<Sample> {
    let turn = 0;
    return whilePosting(pageRate(bench, server, requests), () =>
      server.send("/v1/posts", posts[turn++ % posts.length]),
    );
  }
  const sides = await whileWarm(bench, used, () =>
    alternate(size.rounds, { "in use": rate(used), unused: rate(unused) }),
  );
  await waitUntil("the streams to carry a post", () => arrivals.count > 0);
  report.measured("pages/s", sides);
  report.ratio(`${backend.name}: others use the features / nobody`, sides["in use"], sides.unused, {
    atLeast: 0.9,
  });
}

/** What a plain warm page loses when the rest of the community uses every feature. Both keep posting meanwhile. */
export function featureTax(bench: Bench): Promise<void> {
  return onEachBackend(bench, compare);
}
