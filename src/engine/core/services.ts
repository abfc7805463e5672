import type { Background } from "./background.js";
import type { Committer } from "./commit/committer.js";
import type { LogFollower } from "./log/log-follower.js";
import type { Parts } from "./parts.js";
import type { Readings } from "./reads/readings.js";

interface CoreServices extends Parts {
  log: LogFollower;
  readings: Readings;
  committer: Committer;
  background: Background;
}

/** Names what an operation or a feature needs of the core: `Uses<"store" | "readings">`. */
export type Uses<Name extends keyof CoreServices> = Pick<CoreServices, Name>;
