import type { Context } from "./context.js";

export type Health = "up" | "down";

export interface Readiness {
  /** `degraded` still serves exact pages and takes writes, more slowly. `down` can do neither. */
  status: "ok" | "degraded" | "down";
  /** Only those that this deployment has. */
  dependencies: { database: Health; cache?: Health; queue?: Health };
}

async function probe(check: () => Promise<unknown>): Promise<Health> {
  try {
    await check();
    return "up";
  } catch {
    return "down";
  }
}

/** Asks each dependency now. */
export async function checkReadiness(
  { cache, queue }: Context,
  look: () => Promise<unknown>,
): Promise<Readiness> {
  const [database, cacheHealth, queueHealth] = await Promise.all([
    probe(look),
    cache.shared ? probe(() => cache.identity()) : undefined,
    queue && probe(() => queue.check()),
  ]);
  const degraded = cacheHealth === "down" || queueHealth === "down";
  return {
    status: database === "down" ? "down" : degraded ? "degraded" : "ok",
    dependencies: { database, cache: cacheHealth, queue: queueHealth },
  };
}
