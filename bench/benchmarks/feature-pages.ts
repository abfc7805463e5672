import assert from "node:assert/strict";
import type { Write } from "../../src/index.js";
import { LIMITS } from "../../src/model/limits.js";
import type { TransferRecord } from "../../src/model/records.js";
import type { TimelineOptions, TimelinePage } from "../../src/model/timeline.js";
import type { Post } from "../../src/model/types.js";
import type { Bench } from "../harness/bench.js";
import { type Feeds, inParallel, readersOf, settled, warmEmbedded, whileWarm } from "../harness/community.js";
import { embeddedCopy, FIXED_ROUTING } from "../harness/datasets.js";
import { encodeGet } from "../harness/load.js";
import { type CpuUser, meter, thisProcess } from "../harness/meter.js";
import { pageRate } from "../harness/page-load.js";
import { ADMIN_KEY, startFanline, timelinePath } from "../harness/processes.js";
import { importInto, openFanline } from "../harness/product.js";
import { alternate, type Sample } from "../harness/rounds.js";

const FANS = 100_000;
const REACTIONS_PER_ROUND = 1_000;
/** Of each reader: posts on its first page that it likes, and authors there that it mutes or blocks. */
const LIKES = 5;
const AVOIDED = 4;

const POPULAR = { author: "popular", externalId: "1" };
const WITH_EXTRAS: TimelineOptions = { include: ["reactions", "authors"] };
const RANKED: TimelineOptions = { order: "ranked" };
const STORIES: TimelineOptions = { group: "stories" };

type Side = () => Promise<Sample>;

/** The library, or a server. */
interface Way {
  name: string;
  feeds: Feeds;
  cpu: Record<string, CpuUser>;
  batch(writes: Write[]): Promise<unknown>;
  page(reader: string, options?: TimelineOptions): Promise<TimelinePage>;
  /** With its counts, and the viewer's own reactions. */
  post(id: string, viewer: string): Promise<Post>;
  pageRate(readers: string[], options?: TimelineOptions): Side;
  postRate(id: string, viewers: string[]): Side;
}

async function library(bench: Bench, dataDir: string): Promise<Way & { close(): Promise<void> }> {
  const feeds = await openFanline({ dataDir, threshold: bench.size.threshold, ...FIXED_ROUTING });
  bench.defer(() => feeds.close());
  const cpu = { process: thisProcess };
  const post = (id: string, viewer: string): Promise<Post> =>
    feeds.getPost(id, { viewer, include: ["reactions"] });
  const rate =
    (readers: string[], read: (reader: string) => Promise<unknown>): Side =>
    () =>
      meter(cpu, async () => {
        let reads = 0;
        for (const deadline = performance.now() + bench.size.roundMs; performance.now() < deadline; )
          reads += (await inParallel(readers, async (reader) => void (await read(reader)))).length;
        return reads;
      });
  return {
    name: "library",
    feeds,
    cpu,
    post,
    close: feeds.close,
    batch: feeds.batch,
    page: feeds.timeline,
    pageRate: (readers, options) => rate(readers, (reader) => feeds.timeline(reader, options)),
    postRate: (id, viewers) => rate(viewers, (viewer) => post(id, viewer)),
  };
}

async function http(bench: Bench, dataDir: string): Promise<Way> {
  const server = await startFanline(bench, "serve", {
    dataDir,
    threshold: bench.size.threshold,
    ...FIXED_ROUTING,
  });
  const pagePath = (reader: string, options?: TimelineOptions): string =>
    timelinePath(reader) + (options ? `?${new URLSearchParams(options as Record<string, string>)}` : "");
  const postPath = (id: string, viewer: string): string =>
    `/v1/posts/${id}?include=reactions&viewer=${viewer}`;
  const rate = (paths: string[]): Side =>
    pageRate(
      bench,
      server,
      paths.map((path) => encodeGet(path, ADMIN_KEY)),
    );
  return {
    name: "HTTP",
    feeds: server,
    cpu: { server, client: thisProcess },
    batch: (writes) => server.send("/v1/batch", { writes }),
    page: (reader, options) => server.send(pagePath(reader, options), undefined),
    post: (id, viewer) => server.send(postPath(id, viewer), undefined),
    pageRate: (readers, options) => rate(readers.map((reader) => pagePath(reader, options))),
    postRate: (id, viewers) => rate(viewers.map((viewer) => postPath(id, viewer))),
  };
}

/** Every reader likes some of its first page, and these mute and block some of the authors there. */
async function engage(way: Way, readers: string[], avoiders: string[]): Promise<void> {
  const avoiding = new Set(avoiders);
  const byReader = await inParallel(readers, async (account): Promise<Write[]> => {
    const { items } = await way.page(account);
    const authors = [...new Set(items.map(({ author }) => author))].filter((author) => author !== account);
    return [
      ...items.slice(-LIKES).map(({ id }): Write => ({ op: "react", post: id, kind: "like", account })),
      ...authors
        .slice(0, avoiding.has(account) ? AVOIDED : 0)
        .map((target, at): Write => ({ op: at % 2 ? "mute" : "block", account, target })),
    ];
  });
  const writes = byReader.flat();
  while (writes.length > 0) await way.batch(writes.splice(0, LIMITS.writesPerBatch));
  await settled(way.feeds);
}

/** Warms each kind of page, and fails unless it differs from the plain one as it should. */
async function assertFeaturesShow(way: Way, readers: string[]): Promise<void> {
  const shown = await inParallel(readers, async (reader) => {
    const [plain, extras, ranked, stories] = [
      await way.page(reader),
      await way.page(reader, WITH_EXTRAS),
      await way.page(reader, RANKED),
      await way.page(reader, STORIES),
    ];
    return {
      reactions: extras.authors && extras.items.some(({ viewerReactions }) => viewerReactions?.length),
      ranking: ranked.items.some(({ id }, at) => id !== plain.items[at]?.id),
      stories: stories.items.some(({ story }) => story),
    };
  });
  for (const feature of ["reactions", "ranking", "stories"] as const)
    assert.ok(
      shown.some((page) => page[feature]),
      `No page shows ${feature}`,
    );
}

async function comparePages(bench: Bench, way: Way): Promise<void> {
  const { size, report } = bench;
  const everyReader = readersOf(bench);
  const [readers, avoiders] = [0, 1].map((half) => everyReader.filter((_, at) => at % 2 === half)) as [
    string[],
    string[],
  ];
  await warmEmbedded(bench, way.feeds);
  await engage(way, everyReader, avoiders);
  await assertFeaturesShow(way, everyReader);

  const sides = await whileWarm(bench, way.feeds, () =>
    alternate(size.rounds, {
      plain: way.pageRate(readers),
      "with extras": way.pageRate(readers, WITH_EXTRAS),
      ranked: way.pageRate(readers, RANKED),
      stories: way.pageRate(readers, STORIES),
      "mutes and blocks": way.pageRate(avoiders),
    }),
  );
  report.measured("pages/s", sides);
  report.ratio(`${way.name}: reactions and authors / plain`, sides["with extras"], sides.plain, {
    atLeast: 0.5,
  });
  report.ratio(`${way.name}: ranked / plain`, sides.ranked, sides.plain, { atLeast: 0.2 });
  report.ratio(`${way.name}: stories / plain`, sides.stories, sides.plain);
  report.ratio(`${way.name}: mutes and blocks / plain`, sides["mutes and blocks"], sides.plain);
}

async function comparePosts({ size, report }: Bench, way: Way, popular: string): Promise<void> {
  const fans = Array.from({ length: REACTIONS_PER_ROUND }, (_, at) => `fan${at}`);
  const newPost = async (): Promise<string> => (await way.feeds.post({ author: "quiet", text: "Hello" })).id;
  assert.equal((await way.post(popular, "fan0")).reactions?.like, FANS);

  const reads = await alternate(size.rounds, {
    "100,000 reactions": way.postRate(popular, fans),
    none: way.postRate(await newPost(), fans),
  });
  report.measured("reads/s", reads);
  report.ratio(`${way.name}: read, 100,000 reactions / none`, reads["100,000 reactions"], reads.none);

  // Each reaction outdates the cached counts, so the read after it goes to the store.
  const reactAndRead = (post: string, round: number): Promise<Sample> =>
    meter(way.cpu, async () => {
      const kind = `${way.name}${round}`;
      await inParallel(fans, async (account) => {
        await way.batch([{ op: "react", post, kind, account }]);
        assert.ok((await way.post(post, account)).viewerReactions?.includes(kind));
      });
      return fans.length;
    });
  const writes = await alternate(size.rounds, {
    "100,000 reactions": (round) => reactAndRead(popular, round),
    none: async (round) => reactAndRead(await newPost(), round),
  });
  report.measured("reactions/s", writes);
  report.ratio(`${way.name}: react, 100,000 reactions / none`, writes["100,000 reactions"], writes.none);
}

function* popularPost(): Iterable<TransferRecord> {
  yield { kind: "post", ...POPULAR, text: "Hello", createdAt: new Date() };
  for (let fan = 0; fan < FANS; fan++)
    yield { kind: "reaction", post: POPULAR, reaction: "like", account: `fan${fan}` };
}

/** What each feature costs, as a ratio to the plain warm page, through the library and then over HTTP. */
export async function featurePages(bench: Bench): Promise<void> {
  const dataDir = await embeddedCopy(bench);
  await importInto({ dataDir }, popularPost());

  const inProcess = await library(bench, dataDir);
  const popular = (await inProcess.page(POPULAR.author)).items[0]?.id as string;
  await comparePages(bench, inProcess);
  await comparePosts(bench, inProcess, popular);
  await inProcess.close();

  const served = await http(bench, dataDir);
  await comparePages(bench, served);
  await comparePosts(bench, served, popular);
}
