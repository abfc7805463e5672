import type { Workload } from "../../src/workload/workload.js";
import type { Size } from "../sizes.js";
import type { Report } from "./report.js";

/** What a benchmark is given. */
export interface Bench {
  size: Size;
  workload: Workload;
  /** The edge list that the workload's follows came from, if they were not generated. */
  graphFile: string | undefined;
  /** Where a benchmark runs on each backend, the only one to use. */
  backend: string | undefined;
  report: Report;
  /** Where to write CPU profiles, if they are wanted. */
  profileDir: string | undefined;
  /** Run when the benchmark ends, however it ends, the last first. */
  defer(cleanUp: () => unknown): void;
}
