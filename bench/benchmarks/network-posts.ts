import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "../../src/simulate/statistics.js";
import type { Bench } from "../harness/bench.js";
import { FIXED_ROUTING } from "../harness/datasets.js";
import { farAway, startSlowlyFlushing } from "../harness/far-postgres.js";
import { encodePost, load } from "../harness/load.js";
import { ADMIN_KEY, type Probed, startBaseline, startFanline } from "../harness/processes.js";
import { alternate, median, type Sample, type Series } from "../harness/rounds.js";
import { queryIn, startCache } from "../harness/stack.js";

const ROUND_TRIPS_MS = [0, 2, 10];
const SERVERS = [1, 4, 8];
/** The case that the targets are for. */
const CLOUD = { roundTripMs: 2, servers: 4 };
const FEW_CLIENTS = 2;
const MANY_CLIENTS = 64;
/** All the textbook's servers together. With one for each client, Postgres's processes would crowd a small machine. */
const ALL_CONNECTIONS = 64;
const WRITERS = 1_000;
const FREEZES = 8;
const FROZEN_MS = 1_000;
const UNHINDERED_MS = 250;

/** One design's servers, and how many posts they have acknowledged. Nobody follows the authors. */
class Side {
  answered = 0;
  private readonly posts: { author: string; text: string }[];
  private readonly requests: Buffer[];

  constructor(
    private readonly bench: Bench,
    readonly servers: Probed[],
  ) {
    this.posts = Array.from(bench.workload.posts(WRITERS), ({ text }, at) => ({
      author: `writer${at}`,
      text,
    }));
    this.requests = this.posts.map((post) => encodePost("/v1/posts", ADMIN_KEY, post));
  }

  async timeOnePost(server: Probed): Promise<number> {
    const startMs = performance.now();
    await server.post(this.posts[this.answered++ % WRITERS] as Side["posts"][number]);
    return performance.now() - startMs;
  }

  /** The median milliseconds of a post, with a few clients on each server. */
  async postTime(): Promise<Sample> {
    const endMs = performance.now() + 2 * this.bench.size.roundMs;
    const timesMs: number[] = [];
    const client = async (server: Probed): Promise<void> => {
      while (performance.now() < endMs) timesMs.push(await this.timeOnePost(server));
    };
    await Promise.all(
      this.servers.flatMap((server) => Array.from({ length: FEW_CLIENTS }, () => client(server))),
    );
    return { value: median(timesMs) };
  }

  async postRate(servers: Probed[], durationMs = 2 * this.bench.size.roundMs): Promise<Sample> {
    const startMs = performance.now();
    const counts = await Promise.all(
      servers.map(({ port }, at) => load(port, this.requests, durationMs, at * MANY_CLIENTS, MANY_CLIENTS)),
    );
    this.answered += sum(counts);
    return { value: (1_000 * sum(counts)) / (performance.now() - startMs) };
  }
}

/** Each design has its servers and a Redis, and Fanline a worker. Only Postgres is far. */
async function startSides(bench: Bench, databaseUrl: string, count: number): Promise<[Side, Side, Probed]> {
  const options = { databaseUrl, redisUrl: (await startCache(bench)).url, ...FIXED_ROUTING };
  const worker = await startFanline(bench, "worker", options);
  const shared = {
    DATABASE_URL: databaseUrl,
    REDIS_URL: (await startCache(bench)).url,
    THRESHOLD: 0,
    PROFILES: 0,
  };
  const CONNECTIONS = ALL_CONNECTIONS / count;
  const [ours, theirs]: [Probed[], Probed[]] = [[], []];
  for (let SERVER = 0; SERVER < count; SERVER++) {
    const [one, other] = await Promise.all([
      startFanline(bench, "serve", { ...options, worker: false }),
      startBaseline(bench, "textbook-server", { ...shared, SERVER, CONNECTIONS }),
    ]);
    ours.push(one);
    theirs.push(other);
  }
  return [new Side(bench, ours), new Side(bench, theirs), worker];
}

/** A busy server is stopped at whatever it was doing, and another is asked to post. */
async function whileOneIsFrozen({ report }: Bench, side: Side): Promise<void> {
  const [frozen, other] = side.servers as [Probed, Probed];
  const timesMs: number[] = [];
  for (let freeze = 0; freeze < FREEZES; freeze++) {
    const busy = side.postRate([frozen], FROZEN_MS / 2);
    await sleep(FROZEN_MS / 4);
    frozen.process.pause();
    const thawed = sleep(FROZEN_MS).then(() => frozen.process.resume());
    timesMs.push(await side.timeOnePost(other));
    await Promise.all([busy, thawed]);
  }
  const worst = (value: number): Series => ({ name: "", samples: [{ value }] });
  report.note(
    `while another server is frozen for ${FROZEN_MS} ms, posts took ${timesMs.map(Math.round).join(", ")} ms`,
  );
  report.ratio(
    `the slowest of those / ${UNHINDERED_MS} ms`,
    worst(Math.max(...timesMs)),
    worst(UNHINDERED_MS),
    { atMost: 1 },
  );
}

/** Posts with Postgres a network away and slow to flush, from several servers, against one insert a post. */
export async function networkPosts(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const nearUrl = await startSlowlyFlushing(bench);
  const answered = { ours: 0, theirs: 0 };
  for (const roundTripMs of ROUND_TRIPS_MS) {
    const databaseUrl = await farAway(bench, nearUrl, roundTripMs);
    for (const count of SERVERS) {
      const [ours, theirs, worker] = await startSides(bench, databaseUrl, count);
      const isCloud = roundTripMs === CLOUD.roundTripMs && count === CLOUD.servers;
      const name = `${roundTripMs} ms, ${count} × `;
      const compare = (measure: (side: Side) => Promise<Sample>) =>
        alternate(size.rounds, { Fanline: () => measure(ours), textbook: () => measure(theirs) });
      const rates = await compare((side) => side.postRate(side.servers));
      report.measured("posts/s", rates);
      report.ratio(
        `${name}${MANY_CLIENTS} clients: posts a second`,
        rates.Fanline,
        rates.textbook,
        isCloud ? { atLeast: 2 } : undefined,
      );
      const times = await compare((side) => side.postTime());
      report.measured("ms", times);
      report.ratio(
        `${name}${FEW_CLIENTS} clients: a post's time`,
        times.Fanline,
        times.textbook,
        isCloud ? { atMost: 1.5 } : undefined,
      );
      if (isCloud) await whileOneIsFrozen(bench, ours);
      answered.ours += ours.answered;
      answered.theirs += theirs.answered;
      await Promise.all([worker, ...ours.servers, ...theirs.servers].map(({ process }) => process.stop()));
    }
  }
  const [stored] = await queryIn<typeof answered>(
    nearUrl,
    `select (select count(*) from fanline.posts)::integer as ours,
      (select count(*) from fanline.textbook_posts)::integer as theirs`,
  );
  assert.deepEqual(stored, answered);
}
