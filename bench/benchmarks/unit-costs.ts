import { writeFile } from "node:fs/promises";
import { PARTS, type UnitCosts } from "../../src/plan/costs.js";
import { plan } from "../../src/plan/plan.js";
import { parseScenario } from "../../src/plan/scenario.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { type Action, Workload } from "../../src/workload/workload.js";
import type { Postgres } from "../../test/support/servers/postgres.js";
import type { Bench } from "../harness/bench.js";
import { everyone, spaced } from "../harness/community.js";
import { startDurablePostgres } from "../harness/scaled-out.js";
import { play } from "../harness/stack.js";
import { measure } from "./unit-costs/measure.js";
import {
  cpuOf,
  FILLS,
  mixed,
  postsBy,
  READS_PER_POST,
  readLongPages,
  startRig,
  tableBytes,
} from "./unit-costs/rig.js";

const OUTPUT = new URL("../../.bench/unit-costs.ts", import.meta.url);

/** Another size, another shape of traffic, and reads and posts at once. The plan's second stands for the whole run. */
async function check(bench: Bench, postgres: Postgres, costs: UnitCosts): Promise<void> {
  const { size, report } = bench;
  const accounts = Math.round((2 * size.activeAccounts) / 3);
  const followsEach = Math.round(0.6 * size.followsEach);
  const workload = new Workload({ ...bench.workload.options, accounts, followsEach, superstar: false });
  const tuning = { threshold: Math.round(accounts / 10), inboxSize: FILLS.long };
  const rig = await startRig(bench, postgres, workload, tuning);
  const readers = spaced(everyone(workload), accounts / 2);
  const emptyBytes = await rig.redis.usedBytes();
  await readLongPages(rig, readers);

  const traffic = (authors: string[]): Action[] =>
    mixed(postsBy(rig, authors), readers, READS_PER_POST.checked);
  await play(rig.server, traffic(spaced(everyone(workload), accounts / 3).map((name) => `lone-${name}`)));
  const [bytesBefore, { inboxWrites }] = [
    await tableBytes(rig, "posts", "entries"),
    await rig.worker.stats(),
  ];
  const used = await cpuOf(rig.users, () => play(rig.server, traffic(everyone(workload))).then(() => 1e6));

  // Spread over long enough for one server and one worker, as there were, yet not so long that inboxes expire.
  const seconds = 100;
  const scenario = parseScenario({
    users: accounts,
    follows: rig.follows,
    postsPerDay: (accounts / seconds) * 86_400,
    readsPerSecond: (accounts * READS_PER_POST.checked) / seconds,
    activeShare: readers.length / accounts,
    peakFactor: 1,
    largestAccount: workload.followerCounts()[0],
  });
  const planned = plan(scenario, resolveSettings(tuning, {}), costs);
  const compare = (name: string, predicted: number, real: number): void =>
    report.note(
      `${name.padEnd(24)} planned ${predicted.toPrecision(3)}, real ${real.toPrecision(3)}: error ${Math.round(100 * (predicted / real - 1))}%`,
    );
  report.note(
    `checked at ${accounts} accounts that follow ${followsEach}, half active, ${READS_PER_POST.checked} reads a post`,
  );
  for (const part of PARTS) compare(`${part} CPU, s`, planned.cores[part] * seconds, used[part] as number);
  compare(
    "inbox writes per post",
    planned.inboxWritesPerPost,
    ((await rig.worker.stats()).inboxWrites - inboxWrites) / accounts,
  );
  compare("Redis, MB", planned.redisBytes / 1e6, ((await rig.redis.usedBytes()) - emptyBytes) / 1e6);
  compare(
    "graph in Postgres, MB",
    planned.postgresBytes.graph / 1e6,
    (await tableBytes(rig, "accounts", "links")) / 1e6,
  );
  compare(
    "new posts, MB",
    (planned.postgresBytes.postsPerDay * seconds) / 86_400 / 1e6,
    ((await tableBytes(rig, "posts", "entries")) - bytesBefore) / 1e6,
  );
}

/** Measures what `fanline plan` is built on, and then tries the plan against a run that it has not seen. */
export async function unitCosts(bench: Bench): Promise<void> {
  const postgres = await startDurablePostgres(bench);
  const workload = new Workload({
    ...bench.workload.options,
    accounts: Math.round(bench.size.activeAccounts / 3),
    superstar: false,
  });
  const rig = await startRig(bench, postgres, workload, { strategy: "push" });
  const rounded = (_: string, value: unknown): unknown =>
    typeof value === "number" ? Number(value.toPrecision(3)) : value;
  const json = JSON.stringify(await measure(bench, rig), rounded);
  await rig.stop();
  await writeFile(
    OUTPUT,
    `import type { UnitCosts } from "./costs.js";\n\n/** Written by \`npm run bench -- unit-costs\`. */\nexport const UNIT_COSTS: UnitCosts = ${json};\n`,
  );
  bench.report.note(json);
  bench.report.note("to plan with these, copy .bench/unit-costs.ts to src/plan/");
  await check(bench, postgres, JSON.parse(json));
}
