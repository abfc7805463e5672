import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TransferRecord } from "../../src/model/records.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { Workload } from "../../src/workload/workload.js";
import { findProgram, run } from "../../test/support/servers/programs.js";
import type { Bench } from "../harness/bench.js";
import { bulkLoader } from "../harness/bulk-loaders.js";
import { historyOf } from "../harness/community.js";
import { onEachBackend, scratchFolder } from "../harness/datasets.js";
import { writeCsv } from "../harness/files.js";
import { variablesOf } from "../harness/processes.js";
import { built, importInto } from "../harness/product.js";
import { alternate, median, type Sample, type Series } from "../harness/rounds.js";
import { queryIn } from "../harness/stack.js";

const ROUNDS = 3;
const GROWTH = 4;
const FOLLOWS_PER_POST = 4;
const PEAK = " MB at peak";

/** The tables that each kind fills. The last has one row for each of the file's. */
const TABLES = { follows: ["accounts", "links"], posts: ["accounts", "entries", "posts"] };

interface Input {
  kind: keyof typeof TABLES;
  file: string;
  rows: number;
}

async function writeInput(bench: Bench, kind: Input["kind"], scale: number): Promise<Input> {
  const { size } = bench;
  const follows = scale * size.importedFollows;
  const workload = new Workload({ ...bench.workload.options, accounts: follows / size.followsEach });
  const records: Iterable<TransferRecord> =
    kind === "follows" ? workload.follows() : historyOf(workload, follows / FOLLOWS_PER_POST);
  const file = join(scratchFolder(bench), `${kind}.csv`);
  return { kind, file, rows: await writeCsv(file, records) };
}

async function importWithFanline(options: SettingOptions, { kind, file, rows }: Input): Promise<Sample> {
  const given = { BENCH_LIBRARY: built("index.js").href, BENCH_KIND: kind, BENCH_FILE: file };
  const env = { ...process.env, ...variablesOf(options), ...given };
  const { stdout } = await run(process.execPath, [fileURLToPath(built("bench-servers/importer.js"))], {
    env,
  });
  const { added, ms, peakMegabytes } = JSON.parse(stdout);
  assert.equal(added, rows);
  return { value: (rows * 1_000) / ms, details: { [PEAK]: peakMegabytes } };
}

async function compare(
  bench: Bench,
  name: string,
  empty: () => Promise<SettingOptions>,
  input: Input,
  larger: Input,
): Promise<void> {
  const { report } = bench;
  const { kind, rows } = input;
  const tables = TABLES[kind];
  const folder = scratchFolder(bench);
  const sides = await alternate(ROUNDS, {
    async Fanline(round) {
      const options = await empty();
      const sample = await importWithFanline(options, input);
      if (round === 0) await bulkLoader(options).dump(tables, folder);
      return sample;
    },
    async "bulk loader"() {
      const options = await empty();
      // Importing nothing makes the tables.
      await importInto(options);
      const loader = bulkLoader(options);
      const ms = await loader.load(tables, folder);
      assert.equal(await loader.count(tables.at(-1) as string), rows);
      return { value: (rows * 1_000) / ms };
    },
  });
  report.measured("rows/s", sides);
  report.ratio(`${name}, ${kind}: Fanline / bulk loader`, sides.Fanline, sides["bulk loader"], {
    atLeast: 0.5,
  });

  const peak = ({ rows }: Input, samples: Sample[]): Series => ({
    name: `${rows} rows`,
    samples: [{ value: median(samples.map(({ details }) => details?.[PEAK] as number)) }],
  });
  const small = peak(input, sides.Fanline.samples);
  const large = peak(larger, [await importWithFanline(await empty(), larger)]);
  report.measured("MB at peak", { small, large });
  report.ratio(`${name}, ${kind}: memory at ${GROWTH}x the rows`, large, small, { atMost: 1.5 });
}

/** An import against each database's own loader into the same tables and indexes. Neither's start-up is counted. */
export async function importFiles(bench: Bench): Promise<void> {
  const inputs: [Input, Input][] = [];
  for (const kind of ["follows", "posts"] as const)
    inputs.push([await writeInput(bench, kind, 1), await writeInput(bench, kind, GROWTH)]);
  await onEachBackend(bench, async (scoped, backend) => {
    const { dataDir, databaseUrl } = (await backend.open(scoped)).options;
    if (dataDir && !findProgram("sqlite3"))
      return bench.report.note("SQLite is left out: its loader needs the sqlite3 command on the PATH");
    async function empty(): Promise<SettingOptions> {
      if (dataDir) await rm(dataDir, { recursive: true, force: true });
      else await queryIn(databaseUrl as string, "drop schema if exists fanline cascade");
      return dataDir ? { dataDir } : { databaseUrl };
    }
    for (const pair of inputs) await compare(scoped, backend.name, empty, ...pair);
  });
}
