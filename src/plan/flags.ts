import type { Command } from "commander";

export const DEFAULTS = { activeShare: 0.3, peakFactor: 3 };

const SCALES: Record<string, number> = { "": 1, k: 1e3, m: 1e6, b: 1e9 };

/** Reads 100M or 1,500,000. Anything else is NaN, which the scenario's schema refuses by name. */
function amount(text: string): number {
  const [, digits, scale = ""] =
    /^((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?<=\d)(?:e\d+)?)([kmb]?)$/i.exec(text) ?? [];
  return Number(digits?.replaceAll(",", "")) * (SCALES[scale.toLowerCase()] as number);
}

export function describePlan(command: Command): void {
  command
    .requiredOption("--users <number>", "Accounts in all; k, M and B may follow any number", amount)
    .requiredOption("--follows <number>", "How many accounts each follows, on average", amount)
    .requiredOption("--posts-per-day <number>", "New posts", amount)
    .requiredOption("--reads-per-second <number>", "Timeline pages, averaged over a day", amount)
    .option(
      "--active-share <number>",
      `The share of users with an inbox (default: ${DEFAULTS.activeShare})`,
      amount,
    )
    .option(
      "--peak-factor <number>",
      `The busiest moment over the average (default: ${DEFAULTS.peakFactor})`,
      amount,
    )
    .option("--largest-account <number>", "Its followers (default: a tenth of the users)", amount)
    .option("--json", "Print the plan as JSON");
}
