import type { Status } from "../../../model/status.js";
import { NOTIFICATIONS_LEASE } from "../../../ports/notification-store.js";
import type { View } from "../../core/log/view.js";
import type { Parts } from "../../core/parts.js";
import { lagOf } from "../../delivery/upkeep.js";

const MOST_CONSUMERS = 50;

/** What only the store knows. */
export type StoredFigures = Pick<Status, "consumers" | "deadLetters"> & { accounts: number };

export async function storedFigures(
  { store, queue, settings, clock }: Pick<Parts, "store" | "queue" | "settings" | "clock">,
  view: View,
): Promise<StoredFigures> {
  const [gauges, leases] = await Promise.all([store.monitoring.gauges(), store.leases.list("")]);
  // The relay's lease remains after its queue is removed, so it counts only while it is held or a queue is set.
  const following = leases.filter(({ name, held }) =>
    name === "relay" ? held || queue : name === NOTIFICATIONS_LEASE || name.startsWith("subscription:"),
  );
  const consumers: Status["consumers"] = [];
  for (const { name, position } of following.slice(0, MOST_CONSUMERS)) {
    const read = Math.max(0, position);
    const [oldest] = read < view.position ? (await store.log.since(read, 1)).commits : [];
    consumers.push({ name, ...lagOf(clock, oldest ? view.position - read : 0, oldest?.timeMs) });
  }
  if (settings.webhookUrl || gauges.webhooks > 0)
    consumers.push({ name: "webhooks", ...lagOf(clock, gauges.webhooks, gauges.oldestWebhookMs) });
  return { consumers, deadLetters: gauges.deadLetters, accounts: gauges.lastAccount };
}
