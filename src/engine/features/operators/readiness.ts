import type { Health, Readiness } from "../../../model/status.js";
import type { View } from "../../core/log/view.js";
import type { Parts } from "../../core/parts.js";
import type { Delivery } from "../../delivery/delivery.js";
import { deliveryIn } from "../../delivery/inboxes/state.js";

function healthOf(check: Promise<unknown>): Promise<Health> {
  return check.then(
    () => "up",
    () => "down",
  );
}

/** Asks each dependency now. */
export async function checkReadiness(
  { delivery, queue }: Pick<Parts, "queue"> & { delivery: Delivery },
  look: () => Promise<View>,
): Promise<Readiness> {
  const looking = Promise.resolve().then(look);
  const checking = delivery.checkCache?.(looking.then(deliveryIn, () => undefined));
  const [database, cacheHealth, queueHealth] = await Promise.all([
    healthOf(looking),
    checking && healthOf(checking),
    queue && healthOf(queue.check()),
  ]);
  const degraded = cacheHealth === "down" || queueHealth === "down";
  return {
    status: database === "down" ? "down" : degraded ? "degraded" : "ok",
    dependencies: { database, cache: cacheHealth, queue: queueHealth },
  };
}
