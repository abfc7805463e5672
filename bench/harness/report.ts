import { median, type Series } from "./rounds.js";

export type Target = { atLeast: number } | { atMost: number };

interface Spread {
  median: number;
  min: number;
  max: number;
}

const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function spreadOf(values: number[]): Spread {
  return { median: median(values), min: Math.min(...values), max: Math.max(...values) };
}

function show({ median, min, max }: Spread, unit: string): string {
  return `${NUMBER.format(median)}${unit} (${NUMBER.format(min)} to ${NUMBER.format(max)})`;
}

/** Prints one benchmark's results as they come, and keeps them for the JSON file. */
export class Report {
  readonly notes: string[] = [];
  readonly sides: (Series & Spread & { unit: string })[] = [];
  readonly ratios: (Spread & { name: string; target?: Target; met?: boolean })[] = [];

  note(text: string): void {
    this.notes.push(text);
    console.log(`  ${text}`);
  }

  /** Each side's median and range, with the median of each detail. */
  measured(unit: string, sides: Record<string, Series>): void {
    for (const { name, samples } of Object.values(sides)) {
      const spread = spreadOf(samples.map(({ value }) => value));
      this.sides.push({ name, unit, ...spread, samples });
      const details = Object.keys(samples[0]?.details ?? {}).map(
        (label) =>
          `${NUMBER.format(median(samples.map(({ details }) => details?.[label] as number)))}${label}`,
      );
      console.log(
        `    ${name.padEnd(18)}${show(spread, ` ${unit}`).padEnd(44)}${details.join(", ")}`.trimEnd(),
      );
    }
  }

  /** Taken round by round, so that each ratio is of two figures from the same moment. */
  ratio(name: string, ours: Series, theirs: Series, target?: Target): void {
    const spread = spreadOf(
      ours.samples.map(({ value }, at) => value / (theirs.samples[at]?.value as number)),
    );
    let met: boolean | undefined;
    let verdict = "no target";
    if (target) {
      const least = "atLeast" in target;
      met = least ? spread.median >= target.atLeast : spread.median <= target.atMost;
      verdict = `target ${least ? `≥ ${target.atLeast}` : `≤ ${target.atMost}`}x: ${met ? "met" : "MISSED"}`;
    }
    this.ratios.push({ name, ...spread, target, met });
    console.log(`  = ${name.padEnd(52)}${show(spread, "x").padEnd(30)}${verdict}`);
  }
}
