import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { FIXED_ROUTING } from "../../src/simulate/candidates.js";
import { sum } from "../../src/simulate/statistics.js";
import { pick, seeded } from "../../src/workload/random.js";
import { type Action, accountName, Workload } from "../../src/workload/workload.js";
import { tempFolder } from "../../test/support/servers/process.js";
import type { Bench } from "../harness/bench.js";
import { importCommunity, readAll, readersOf } from "../harness/community.js";
import { type CpuUser, meter } from "../harness/meter.js";
import { type Probed, startFanline } from "../harness/processes.js";
import { alternate, median, type Sample, type Series } from "../harness/rounds.js";
import { startDurablePostgres } from "../harness/scaled-out.js";
import { copyDatabase, filledDatabase, play, postgresCpu, startCache } from "../harness/stack.js";

const FOLLOWS_EACH = 50;
const TARGET = { atMost: 1.1 };

const UNTUNED: Record<string, SettingOptions> = { default: {}, "no cost rule": { routeByCost: false } };
const FIXED: Record<string, SettingOptions> = Object.fromEntries(
  [0, 100, 1_000, 10_000, 1_000_000].map((threshold) => [
    `fixed ${threshold}`,
    { ...FIXED_ROUTING, threshold },
  ]),
);

/** Of all requests, the share that are posts; and of those, the share that come from a few large accounts. */
const WORKLOADS = {
  "read-heavy": { posts: 0.02, viral: 0 },
  "write-heavy": { posts: 0.7, viral: 0 },
  "viral burst": { posts: 0.2, viral: 0.8 },
};
const VIRAL_ACCOUNTS = 40;

interface Side {
  server: Probed;
  others: Record<string, CpuUser>;
}

/** Starts a server that is its own worker, on its own copy of the community. */
type StartSide = (options: SettingOptions, at: number) => Promise<Side>;

async function embedded(bench: Bench, workload: Workload): Promise<StartSide> {
  const original = tempFolder("bench");
  await importCommunity({ dataDir: original }, workload, bench.size.oldPosts / 2);
  return async (options) => {
    const dataDir = tempFolder("bench");
    await cp(original, dataDir, { recursive: true });
    return { server: await startFanline(bench, "serve", { ...options, dataDir }), others: {} };
  };
}

async function shared(bench: Bench, workload: Workload): Promise<StartSide> {
  const postgres = await startDurablePostgres(bench);
  await filledDatabase(postgres, "original", (databaseUrl) =>
    importCommunity({ databaseUrl }, workload, bench.size.oldPosts / 2),
  );
  return async (options, at) => {
    const [databaseUrl, redis] = [
      await copyDatabase(postgres, "original", `side_${at}`),
      await startCache(bench),
    ];
    const server = await startFanline(bench, "serve", { ...options, databaseUrl, redisUrl: redis.url });
    return { server, others: { Redis: redis, Postgres: postgresCpu(postgres) } };
  };
}

function traffic(
  bench: Bench,
  workload: Workload,
  shares: { posts: number; viral: number },
  round: number,
): Action[] {
  const random = seeded(workload.options.seed, round);
  const readers = readersOf(bench);
  return Array.from(workload.posts(bench.size.newPosts / 2, round), (post): Action => {
    if (random() >= shares.posts) return { kind: "timeline", account: pick(random, readers) };
    const viral = accountName(Math.floor(random() * VIRAL_ACCOUNTS));
    return { kind: "post", post: random() < shares.viral ? { ...post, author: viral } : post };
  });
}

async function cpuPerRequest({ server, others }: Side, actions: Action[]): Promise<Sample> {
  const before = await server.stats();
  const { details = {} } = await meter({ server, ...others }, () => play(server, actions));
  const after = await server.stats();
  const micros = Object.entries(details).filter(([label]) => label.includes("µs"));
  const [pushed, pulled] = [after.postsPushed - before.postsPushed, after.postsPulled - before.postsPulled];
  assert.equal(
    pushed + pulled,
    actions.filter(({ kind }) => kind === "post").length,
    "Not every post was routed once",
  );
  return {
    value: sum(micros.map(([, used]) => used)),
    details: { ...Object.fromEntries(micros), "% pulled": (100 * pulled) / (pushed + pulled) },
  };
}

async function compare(bench: Bench, mode: string, prepare: typeof embedded): Promise<void> {
  const { size, report } = bench;
  const workload = new Workload({
    ...bench.workload.options,
    followsEach: Math.min(FOLLOWS_EACH, size.followsEach),
  });
  const startSide = await prepare(bench, workload);
  const sides = new Map<string, Side>();
  for (const [name, options] of Object.entries({ ...UNTUNED, ...FIXED }))
    sides.set(name, await startSide(options, sides.size));

  for (const [title, shares] of Object.entries(WORKLOADS)) {
    for (const { server } of sides.values()) {
      // A new process has forgotten the last workload's rates.
      await server.process.restart();
      await readAll(server, readersOf(bench));
      await play(server, traffic(bench, workload, shares, size.rounds + 1));
    }
    const series = await alternate(
      size.rounds,
      Object.fromEntries(
        Array.from(sides, ([name, side]) => [
          name,
          (round) => cpuPerRequest(side, traffic(bench, workload, shares, round)),
        ]),
      ) as Record<string, (round: number) => Promise<Sample>>,
    );
    const typical = ({ samples }: Series): number => median(samples.map(({ value }) => value));
    const fixed = Object.values(series).filter(({ name }) => name in FIXED);
    const best = fixed.toSorted((a, b) => typical(a) - typical(b))[0] as Series;
    report.note(`${mode}, ${title}`);
    report.measured("µs a request", series);
    for (const name of Object.keys(UNTUNED))
      report.ratio(`${mode}, ${title}: ${name} / ${best.name}`, series[name] as Series, best, TARGET);
  }
  for (const { server } of sides.values()) await server.process.stop();
}

/** CPU per HTTP request, in every process and with fan-out settled: untuned, against the best fixed threshold. */
export async function routing(bench: Bench): Promise<void> {
  await compare(bench, "Redis", shared);
  await compare(bench, "embedded", embedded);
}
