import type { Background } from "./background.js";
import type { Context } from "./context.js";
import type { LogFollower } from "./log/log-follower.js";

/** How soon an idle process starts on other processes' writes. Reads never wait for this: each looks for itself. */
const POLL_MS = 100;
const TRIM_EVERY_MS = 60_000;

export function startUpkeep(
  { store, clock, settings }: Context,
  log: LogFollower,
  background: Background,
): void {
  background.run({ name: "following the log", restMs: POLL_MS, step: () => log.catchUp().then(() => false) });
  if (!settings.worker) return;
  background.run({
    name: "trimming the log",
    restMs: TRIM_EVERY_MS,
    async step() {
      await log.catchUp();
      return store.log.trim(clock() - settings.logRetention);
    },
  });
}
