import { Command, InvalidArgumentError, Option } from "commander";
import { type Figures, type Plan, runCampaign } from "./campaign.js";
import { DEPLOYMENTS } from "./rigs.js";

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

const names = Object.keys(DEPLOYMENTS);
const { on, seed, ...wanted } = new Command("npm run test:faults --")
  .description("Audit real processes while they and their backends are killed, paused and cut off")
  .option("--operations <count>", "writes and reads, over all deployments", wholeNumber, 50_000)
  .option("--faults <count>", "faults, over all deployments", wholeNumber, 10)
  .option("--seed <number>", "fixes what clients do and which faults come", wholeNumber, 1)
  .addOption(new Option("--on <deployments...>", "where to run").choices(names).default(names))
  .parse()
  .opts<Plan & { on: string[] }>();

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const pagesIn = ({ done }: Figures) =>
  sum(Object.entries(done).map(([kind, count]) => (kind.startsWith("page") ? count : 0)));

function summary(label: string, runs: Figures[], sinceMs: number): string {
  const total = (of: (figures: Figures) => number) => sum(runs.map(of)).toLocaleString("en");
  return [
    `${label}: ${total((run) => run.operations)} operations in ${total((run) => run.requests)} requests`,
    `${total((run) => run.repeatedRequests)} tries repeated`,
    `${total(pagesIn)} pages audited`,
    `${total((run) => sum(Object.values(run.faults)))} faults`,
    `${total((run) => run.failures.length)} failures`,
    `${Math.round((performance.now() - sinceMs) / 1_000)} s`,
  ].join(", ");
}

function printByKind(title: string, tallies: Record<string, number>[]): void {
  console.log(`\n${title}`);
  for (const kind of [...new Set(tallies.flatMap(Object.keys))].sort()) {
    console.log(
      sum(tallies.map((tally) => tally[kind] ?? 0))
        .toLocaleString("en")
        .padStart(11),
      kind,
    );
  }
}

console.log(`Seed ${seed}`);
const runs: Figures[] = [];
for (const [at, deployment] of on.entries()) {
  const share = (total: number) => Math.floor((total + at) / on.length);
  const startMs = performance.now();
  const plan = { operations: Math.max(1, share(wanted.operations)), faults: share(wanted.faults), seed };
  const figures = await runCampaign(deployment, plan, (progress) =>
    console.error(`  ${deployment}: ${progress}`),
  );
  runs.push(figures);
  for (const failure of figures.failures) console.error(failure.message, failure.cause);
  console.log(summary(deployment, [figures], startMs));
}
printByKind(
  "Checked, with the final audit",
  runs.map(({ done }) => done),
);
printByKind(
  "Faults",
  runs.map(({ faults }) => faults),
);
console.log(`\n${summary(`Seed ${seed}`, runs, 0)}`);
process.exitCode = runs.some(({ failures }) => failures.length > 0) ? 1 : 0;
