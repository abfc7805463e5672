import { LANES } from "../../../model/change.js";
import type { Background } from "../../core/background.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Parts } from "../../core/parts.js";
import { Crew, RENEW_MS } from "./crew.js";
import { type FanoutParts, JOBS_PER_PASS } from "./deliver.js";
import { startDemoting } from "./demoter.js";
import { JobRunner } from "./job-runner.js";
import { queueHandler } from "./queue-handler.js";

/** How long a light job is left to an outside queue. Past that, the queue is down or has lost it, or its worker failed. */
const QUEUE_GRACE_MS = 10_000;
/**
 * Each pass ends in a commit that writes have to wait for. So the busier they are, the longer jobs gather: a
 * millisecond more for each in the last light pass. Readers see a post meanwhile all the same.
 */
const GATHER_MS = { least: 20, most: 100 };
/** Gathering is lag too, and may use only this much of the objective. */
const GATHER_SHARE = 0.1;

/** With a shared cache, the workers divide the store's jobs among them by author. */
export function startSharedFanout(
  parts: FanoutParts & Pick<Parts, "queue" | "settings" | "logger">,
  log: LogFollower,
  background: Background,
): void {
  const { store, queue, clock, settings } = parts;
  const crew = new Crew(store.leases);
  const newRunner = (): JobRunner => new JobRunner(parts, log, background.signal);
  background.run({ name: "heartbeat", restMs: RENEW_MS, step: () => crew.heartbeat() });
  background.onStop(() => crew.leave());

  const mostGatherMs = Math.min(GATHER_MS.most, settings.lagObjective * GATHER_SHARE);
  const lastPass = { light: 0, heavy: 0 };
  for (const lane of LANES) {
    const queued = queue && lane === "light";
    const limit = JOBS_PER_PASS[lane];
    const dueMs = (): number => (queued ? clock() - QUEUE_GRACE_MS : Number.MAX_SAFE_INTEGER);
    const runner = newRunner();
    background.onStop(() => runner.idle());
    background.run({
      name: `${lane} fan-out`,
      restMs: RENEW_MS,
      wakeup: queued ? undefined : log.moved,
      gatherMs: () => Math.min(GATHER_MS.least + lastPass.light, mostGatherMs),
      async step() {
        lastPass[lane] = await runner.run((_, settling) =>
          store.backlog.due(lane, crew.share, dueMs(), limit, settling),
        );
        return lastPass[lane] === limit;
      },
    });
  }

  startDemoting(
    parts,
    log,
    background,
    crew,
    ({ epoch }, settlement) => epoch && store.backlog.settle(epoch.id, settlement),
  );

  if (!queue) return;
  const runner = newRunner();
  const consumer = queue.consume(queueHandler(parts, runner, background.signal));
  background.onStop(() => consumer.stop().then(() => runner.idle()));
}
