import { type Counts, countsSchema } from "../../model/status.js";

export function newCounters(): Counts {
  return Object.fromEntries(
    Object.keys(countsSchema.shape).map((name) => [name, name === "routed" ? {} : 0]),
  ) as Counts;
}

export interface Stats extends Counts {
  /** Changes that fan-out has yet to apply. Pages do not depend on it. */
  unsettled: number;
}
