import { writeFile } from "node:fs/promises";
import { FanlineError } from "../../model/errors.js";
import { chart } from "../../simulate/chart.js";
import { parseOptions } from "../../simulate/options.js";
import { comparison, conditions } from "../../simulate/report.js";
import { type Simulation, simulate } from "../../simulate/simulate.js";
import { type ReadingFlags, readingOptions } from "../reading-flags.js";
import type { Invocation } from "../setting-flags.js";
import { interruptibly } from "../signals.js";
import { table } from "../table.js";
import { print, remark } from "../terminal.js";

interface Flags extends ReadingFlags {
  chart: string;
  json?: boolean;
  accounts?: number;
  follows?: number;
}

function reportLines(simulation: Simulation): string[] {
  const rows = comparison(simulation);
  const alignments = (rows[0] ?? []).map((_, column) => (column === 0 ? "left" : "right"));
  return [
    ...conditions(simulation),
    "",
    ...table(rows, alignments),
    "",
    simulation.recommendation.text,
    "These inboxes were in memory. In Redis a write costs more, which favours a lower threshold.",
  ];
}

export async function run({ settings, options: flags }: Invocation<Flags>, file?: string): Promise<void> {
  const options = parseOptions(flags);
  if (file !== undefined && (flags.accounts ?? flags.follows) !== undefined)
    throw new FanlineError("invalid_input", "--accounts and --follows are for a generated graph, not a file");
  // So that a slip of the hand cannot overwrite the follows file.
  if (!/\.svg$/i.test(flags.chart)) throw new FanlineError("invalid_input", "--chart must end in .svg");
  const own =
    file === undefined
      ? undefined
      : {
          source: file === "-" ? process.stdin : file,
          options: { ...readingOptions(flags), onNotice: remark },
        };
  await interruptibly(async (signal) => {
    if (process.stderr.isTTY) remark("Running each strategy on a scratch database…");
    const simulation = await simulate(options, settings, own, signal);
    await print(...(flags.json ? [JSON.stringify(simulation, null, 2)] : reportLines(simulation)));
    await writeFile(flags.chart, chart(simulation));
    remark(`The chart is in ${flags.chart}`);
  });
}
