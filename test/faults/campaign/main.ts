import { Command, InvalidArgumentError, Option } from "commander";
import { type Figures, type Plan, runCampaign } from "./campaign.js";
import { DEPLOYMENTS } from "./rigs.js";

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

const names = Object.keys(DEPLOYMENTS);
const { on, seed, latency, ...wanted } = new Command("npm run test:faults --")
  .description("Audit real processes while they and their backends are killed, paused and cut off")
  .option("--operations <count>", "writes and reads, over all deployments", wholeNumber, 50_000)
  .option("--faults <count>", "faults, over all deployments", wholeNumber, 10)
  .option("--seed <number>", "fixes what clients do and which faults come", wholeNumber, 1)
  .option("--latency <ms>", "the round trip to the backends, for half of the processes", wholeNumber, 0)
  .addOption(new Option("--on <deployments...>", "where to run").choices(names).default(names))
  .parse()
  .opts<Plan & { on: string[] }>();

type Run = Figures & { deployment: string; seconds: number };

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const pagesIn = ({ done }: Figures) =>
  sum(Object.entries(done).map(([kind, count]) => (kind.startsWith("page") ? count : 0)));

const TOTALS: Record<string, (run: Run) => number> = {
  operations: (run) => run.operations,
  requests: (run) => run.requests,
  "tries repeated": (run) => run.repeatedRequests,
  "pages audited": pagesIn,
  faults: (run) => sum(Object.values(run.faults)),
  failures: (run) => run.failures.length,
  seconds: (run) => run.seconds,
};

/** A column for each deployment, and one for all. */
function printTable(title: string, runs: Run[], rows: Record<string, (run: Run) => number>): void {
  const line = (label: string, cells: string[]) =>
    console.log(label.padEnd(26) + cells.map((cell) => cell.padStart(11)).join(""));
  console.log();
  line(title, [...runs.map(({ deployment }) => deployment), "all"]);
  for (const [label, of] of Object.entries(rows)) {
    const counts = runs.map(of);
    line(
      `  ${label}`,
      [...counts, sum(counts)].map((count) => count.toLocaleString("en")),
    );
  }
}

function printByKind(title: string, runs: Run[], tally: "done" | "faults"): void {
  const kinds = [...new Set(runs.flatMap((run) => Object.keys(run[tally])))].sort();
  printTable(title, runs, Object.fromEntries(kinds.map((kind) => [kind, (run) => run[tally][kind] ?? 0])));
}

console.log(`Seed ${seed}`);
const runs: Run[] = [];
for (const [at, deployment] of on.entries()) {
  const share = (total: number) => Math.floor((total + at) / on.length);
  const startMs = performance.now();
  const plan = {
    operations: Math.max(1, share(wanted.operations)),
    faults: share(wanted.faults),
    seed,
    latency,
  };
  const figures = await runCampaign(deployment, plan, (progress) =>
    console.error(`  ${deployment}: ${progress}`),
  );
  const seconds = Math.round((performance.now() - startMs) / 1_000);
  runs.push({ ...figures, deployment, seconds });
  for (const failure of figures.failures) console.error(failure.message, failure.cause);
  console.log(
    `${deployment}: ${figures.operations} operations, ${figures.failures.length} failures, ${seconds} s`,
  );
}
printByKind("Checked, with final audit", runs, "done");
printByKind("Faults", runs, "faults");
printTable(`Seed ${seed}`, runs, TOTALS);
process.exitCode = runs.some(({ failures }) => failures.length > 0) ? 1 : 0;
