import type { VerifyOptions } from "../../model/inputs.js";
import type { VerifyReport } from "../../model/status.js";
import { type Deployment, type ReachOptions, withInboxes } from "../reach.js";
import type { Invocation } from "../setting-flags.js";
import { counted, print, printable, remark } from "../terminal.js";

/** Apart from 1, which is any failure to check. */
const MISMATCH_EXIT_CODE = 2;

type Options = ReachOptions & Pick<VerifyOptions, "sample" | "repair">;

function lineOf({
  account,
  relations,
  missing,
  unexpected,
  repaired,
}: VerifyReport["mismatches"][number]): string {
  const faults = [
    relations && "its follows, mutes or blocks differ",
    missing.length > 0 && `lacks ${missing.join(", ")}`,
    unexpected.length > 0 && `holds unknown ${unexpected.join(", ")}`,
  ];
  return `${account}: ${faults.filter(Boolean).join("; ")}${repaired ? " (repaired)" : ""}`;
}

async function* batches(deployment: Deployment, options: VerifyOptions): AsyncIterable<VerifyReport> {
  let cursor: string | undefined;
  do {
    const report = await deployment.verify({ ...options, cursor });
    yield report;
    cursor = report.next ?? undefined;
  } while (cursor);
}

export async function run(invocation: Invocation<Options>, names: string[]): Promise<void> {
  const { sample, repair, json } = invocation.options;
  const options = { accounts: names.length > 0 ? names : undefined, sample, repair };
  const totals = { accounts: 0, compared: 0, wrong: 0 };
  await withInboxes(invocation, async (deployment) => {
    for await (const { accounts, compared, mismatches } of batches(deployment, options)) {
      totals.accounts += accounts;
      totals.compared += compared;
      totals.wrong += mismatches.length;
      for (const each of mismatches) await print(printable(json ? JSON.stringify(each) : lineOf(each)));
    }
  });
  const { accounts, compared, wrong } = totals;
  const outcome = repair ? "differed, now dropped" : "differed; drop them with --repair";
  const verdict = compared === 0 ? "nothing to compare" : wrong === 0 ? "all match" : `${wrong} ${outcome}`;
  const line = `${counted(accounts, "account")}, ${counted(compared, "cached timeline")}: ${verdict}.`;
  if (json) remark(line);
  else await print(line);
  if (wrong > 0) process.exitCode = MISMATCH_EXIT_CODE;
}
