import type { Health, Readiness } from "../../../model/status.js";
import type { Delivery } from "../../../ports/inbox-cache.js";
import type { View } from "../../core/log/view.js";
import type { Context } from "../../core/parts.js";

/**
 * A push to keys that no account has, enough of them to reach every shard. It writes nothing, but a cache that is
 * out of memory refuses it as it would any other.
 */
const EMPTY_PUSH: Delivery[] = [
  { readers: Uint32Array.from({ length: 64 }, (_, index) => 2 ** 32 - 64 + index), ids: [1n] },
];

function healthOf(check: Promise<unknown>): Promise<Health> {
  return check.then(
    () => "up",
    () => "down",
  );
}

/** Asks each dependency now. */
export async function checkReadiness(
  { cache, queue }: Context,
  look: () => Promise<View>,
): Promise<Readiness> {
  const looking = Promise.resolve().then(look);
  const push = (): Promise<unknown> =>
    looking.then(
      ({ inboxes }) => inboxes?.push(EMPTY_PUSH),
      () => {},
    );
  const [database, cacheHealth, queueHealth] = await Promise.all([
    healthOf(looking),
    cache.shared ? healthOf(cache.identity().then(push)) : undefined,
    queue && healthOf(queue.check()),
  ]);
  const degraded = cacheHealth === "down" || queueHealth === "down";
  return {
    status: database === "down" ? "down" : degraded ? "degraded" : "ok",
    dependencies: { database, cache: cacheHealth, queue: queueHealth },
  };
}
