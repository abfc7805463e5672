import type { Family, Sample } from "./families.js";

/**
 * The counters and histograms of processes that come and go. Each total only ever has growth added to it. A sum taken
 * afresh would fall when a process ends, or by a rounding error, and Prometheus reads any fall as a restart from 0.
 */
export class Totals {
  private readonly totals = new Map<string, { family: Family; samples: Map<string, Sample> }>();
  /** What each process said last. */
  private readonly counted = new WeakMap<object, Map<string, number>>();

  /** Takes the counters and histograms among one process's families, and gives back the gauges. */
  add(process: object, families: readonly Family[]): Family[] {
    const counted = this.counted.get(process) ?? new Map<string, number>();
    this.counted.set(process, counted);
    for (const family of families) {
      if (family.type === "gauge") continue;
      const samples = this.totals.get(family.name)?.samples ?? new Map<string, Sample>();
      this.totals.set(family.name, { family, samples });
      for (const sample of family.values) {
        const series = JSON.stringify([sample.metricName ?? family.name, sample.labels]);
        const growth = sample.value - (counted.get(series) ?? 0);
        counted.set(series, sample.value);
        samples.set(series, { ...sample, value: (samples.get(series)?.value ?? 0) + growth });
      }
    }
    return families.filter(({ type }) => type === "gauge");
  }

  families(): Family[] {
    return Array.from(this.totals.values(), ({ family, samples }) => ({
      ...family,
      values: [...samples.values()],
    }));
  }
}
