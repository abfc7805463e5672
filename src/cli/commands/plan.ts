import { plan } from "../../plan/plan.js";
import { reportLines } from "../../plan/report.js";
import { parseScenario } from "../../plan/scenario.js";
import { UNIT_COSTS } from "../../plan/unit-costs.js";
import type { Invocation } from "../setting-flags.js";
import { print } from "../terminal.js";

export async function run({ settings, options }: Invocation<{ json?: boolean }>): Promise<void> {
  const result = plan(parseScenario(options), settings, UNIT_COSTS);
  await print(
    ...(options.json ? [JSON.stringify(result, null, 2)] : reportLines(result, UNIT_COSTS.machine)),
  );
}
