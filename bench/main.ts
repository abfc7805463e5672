import { writeFile } from "node:fs/promises";
import { cpus } from "node:os";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { SHAPES, type ShapeName } from "../src/workload/shapes.js";
import { Workload } from "../src/workload/workload.js";
import { celebrityPost } from "./benchmarks/celebrity-post.js";
import { deliveries } from "./benchmarks/deliveries.js";
import { embeddedPages } from "./benchmarks/embedded-pages.js";
import { featurePages } from "./benchmarks/feature-pages.js";
import { importFollows } from "./benchmarks/import-follows.js";
import { libraryPages } from "./benchmarks/library-pages.js";
import { liveStreams } from "./benchmarks/live-streams.js";
import { redisMemory } from "./benchmarks/redis-memory.js";
import { redisPages } from "./benchmarks/redis-pages.js";
import type { Bench } from "./harness/bench.js";
import { Report } from "./harness/report.js";
import { SIZES } from "./sizes.js";

const BENCHMARKS = {
  "embedded-pages": embeddedPages,
  "library-pages": libraryPages,
  "celebrity-post": celebrityPost,
  "redis-pages": redisPages,
  deliveries,
  "redis-memory": redisMemory,
  "import-follows": importFollows,
  "feature-pages": featurePages,
  "live-streams": liveStreams,
} satisfies Record<string, (bench: Bench) => Promise<void>>;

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
    new Argument("[names...]", "the benchmarks to run; all by default").choices(Object.keys(BENCHMARKS)),
  )
  .addOption(new Option("--size <size>", "how much data").choices(Object.keys(SIZES)).default("quick"))
  .addOption(
    new Option("--shape <shape>", "the kind of community").choices(Object.keys(SHAPES)).default("broadcast"),
  )
  .option("--seed <number>", "decides the community", parseSeed, 1)
  .option("--json <file>", "write every sample to this file")
  .option("--profile <folder>", "write CPU profiles of the warm read path here")
  .addHelpText("after", "\nTune on the defaults only. Figures to publish come from --seed 2 --shape circles.")
  .parse();
const options = program.opts<{
  size: keyof typeof SIZES;
  shape: ShapeName;
  seed: number;
  json?: string;
  profile?: string;
}>();

// The caller's own settings could point a benchmark at a real database.
for (const name of Object.keys(process.env)) if (name.startsWith("FANLINE_")) delete process.env[name];

const size = SIZES[options.size];
const { accounts, followsEach, superstar } = size;
const workload = new Workload({
  seed: options.seed,
  shape: SHAPES[options.shape],
  accounts,
  followsEach,
  superstar,
});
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
const results: object[] = [];
for (const name of program.args.length > 0 ? program.args : Object.keys(BENCHMARKS))
  results.push(await run(name as Name));
if (options.json) {
  const { seed, shape } = options;
  await writeFile(options.json, `${JSON.stringify({ machine, seed, shape, size, results }, null, 2)}\n`);
}
