import { writeFile } from "node:fs/promises";
import { cpus } from "node:os";
import { basename } from "node:path";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { SHAPES, type ShapeName } from "../src/workload/shapes.js";
import { Workload } from "../src/workload/workload.js";
import { celebrityPost } from "./benchmarks/celebrity-post.js";
import { checkGraph } from "./benchmarks/check-graph.js";
import { coldPages } from "./benchmarks/cold-pages.js";
import { coldStart } from "./benchmarks/cold-start.js";
import { deliveries } from "./benchmarks/deliveries.js";
import { embeddedPages } from "./benchmarks/embedded-pages.js";
import { erasures } from "./benchmarks/erasures.js";
import { featurePages } from "./benchmarks/feature-pages.js";
import { featureTax } from "./benchmarks/feature-tax.js";
import { growth } from "./benchmarks/growth.js";
import { importFiles } from "./benchmarks/import.js";
import { libraryPages } from "./benchmarks/library-pages.js";
import { liveStreams } from "./benchmarks/live-streams.js";
import { durablePosts, mixedTraffic } from "./benchmarks/mixed-traffic.js";
import { networkPosts } from "./benchmarks/network-posts.js";
import { notifications } from "./benchmarks/notifications.js";
import { overload } from "./benchmarks/overload.js";
import { processes } from "./benchmarks/processes.js";
import { readerKinds } from "./benchmarks/reader-kinds.js";
import { redisMemory } from "./benchmarks/redis-memory.js";
import { redisPages } from "./benchmarks/redis-pages.js";
import { routing } from "./benchmarks/routing.js";
import { sweep } from "./benchmarks/sweep.js";
import { unitCosts } from "./benchmarks/unit-costs.js";
import { worstToken } from "./benchmarks/worst-token.js";
import type { Bench } from "./harness/bench.js";
import { BACKENDS, keepDatasetsIn, stopSharedPostgres } from "./harness/datasets.js";
import { RealGraph } from "./harness/real-graph.js";
import { Report } from "./harness/report.js";
import { SIZES } from "./sizes.js";

/** These also run on a graph from a file. */
const PAGES = {
  "redis-pages": redisPages,
  "embedded-pages": embeddedPages,
  "cold-pages": coldPages,
  "reader-kinds": readerKinds,
};
const CORE = {
  ...PAGES,
  "mixed-traffic": mixedTraffic,
  "durable-posts": durablePosts,
  deliveries,
  "redis-memory": redisMemory,
  import: importFiles,
  growth,
  "feature-tax": featureTax,
};
const BENCHMARKS = {
  ...CORE,
  "library-pages": libraryPages,
  "celebrity-post": celebrityPost,
  "feature-pages": featurePages,
  processes,
  "live-streams": liveStreams,
  notifications,
  erasures,
  routing,
  overload,
  "network-posts": networkPosts,
  "cold-start": coldStart,
  "worst-token": worstToken,
  "unit-costs": unitCosts,
  "check-graph": checkGraph,
  sweep,
} satisfies Record<string, (bench: Bench) => Promise<void>>;

/** On a graph from a file, the threshold is set so that about this many accounts are above it. */
const GRAPH_CELEBRITIES = 50;

type Name = keyof typeof BENCHMARKS;

function parseSeed(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number of up to 9 digits.");
  return Number(text);
}

const program = new Command("npm run bench --")
  .description(
    "Measures the compiled product beside its alternatives. A missed target is reported; a failed check fails the run.",
  )
  .addArgument(
    new Argument("[names...]", "the benchmarks to run; by default, those up to feature-tax").choices(
      Object.keys(BENCHMARKS),
    ),
  )
  .addOption(new Option("--size <size>", "how much data").choices(Object.keys(SIZES)).default("quick"))
  .addOption(
    new Option("--shape <shape>", "the kind of community").choices(Object.keys(SHAPES)).default("broadcast"),
  )
  .addOption(
    new Option("--backend <name>", "where a benchmark runs on each backend, use only this one").choices(
      BACKENDS.map(({ name }) => name),
    ),
  )
  .option("--seed <number>", "decides the community", parseSeed, 1)
  .option("--graph <file>", "take the follows from this edge list, and by default run the first four")
  .option("--keep <folder>", "keep the imported communities here, for later runs of the same code")
  .option("--json <file>", "write every sample to this file, which bench/chart.ts can draw")
  .option("--profile <folder>", "write CPU profiles of the server under load here")
  .addHelpText("after", "\nTune on the defaults only. Figures to publish come from --seed 2 --shape circles.")
  .parse();
const options = program.opts<{
  size: keyof typeof SIZES;
  shape: ShapeName;
  seed: number;
  backend?: string;
  graph?: string;
  keep?: string;
  json?: string;
  profile?: string;
}>();

// The caller's own settings could point a benchmark at a real database.
for (const name of Object.keys(process.env)) if (name.startsWith("FANLINE_")) delete process.env[name];

if (options.keep) keepDatasetsIn(options.keep);

const size = { ...SIZES[options.size] };
const { accounts, followsEach, superstar } = size;
const community = { seed: options.seed, shape: SHAPES[options.shape], accounts, followsEach, superstar };
const workload = options.graph
  ? await RealGraph.read(options.graph, community).catch((error: Error) =>
      program.error(`--graph: ${error.message}`),
    )
  : new Workload(community);
if (options.graph) {
  size.accounts = workload.options.accounts;
  size.threshold = workload.followerCounts()[GRAPH_CELEBRITIES] ?? 0;
}
const machine = `${cpus().length} × ${cpus()[0]?.model}, Node.js ${process.versions.node}`;

async function run(name: Name): Promise<object> {
  console.log(`\n${name}`);
  const startMs = performance.now();
  const report = new Report();
  const cleanUps: (() => unknown)[] = [];
  let failure: string | undefined;
  try {
    await BENCHMARKS[name]({
      size,
      workload,
      backend: options.backend,
      graphFile: options.graph,
      report,
      profileDir: options.profile,
      defer: (step) => cleanUps.push(step),
    });
  } catch (error) {
    console.error("  FAILED:", error);
    failure = String(error);
    process.exitCode = 1;
  }
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  const seconds = Math.round((performance.now() - startMs) / 1_000);
  console.log(`  took ${seconds} s`);
  return { name, seconds, failure, ...report };
}

console.log(`${machine}; size ${options.size}, shape ${options.shape}, seed ${options.seed}`);
console.log(
  `Medians of ${size.rounds} alternating rounds, with ranges. CPU is for one operation (µs) and of one core (%).`,
);
const { seed, shape } = options;
const graph = options.graph && basename(options.graph);
if (graph) console.log(`${graph}: ${size.accounts} accounts, threshold ${size.threshold}`);
const results: object[] = [];
for (const name of program.args.length > 0 ? program.args : Object.keys(graph ? PAGES : CORE)) {
  results.push(await run(name as Name));
  // After each, so that a run which is cut short keeps what it has measured.
  if (options.json)
    await writeFile(
      options.json,
      `${JSON.stringify({ machine, seed, shape, graph, size, results }, null, 2)}\n`,
    );
}
await stopSharedPostgres();
