import type { Lane } from "../../../model/change.js";
import type { Backlog, Status } from "../../../model/status.js";
import { NOTIFICATIONS_LEASE } from "../../../ports/notification-store.js";
import type { View } from "../../core/log/view.js";
import type { Context } from "../../core/parts.js";

const MOST_CONSUMERS = 50;

/** What only the store knows. */
export type StoredFigures = Pick<Status, "consumers" | "deadLetters"> & { accounts: number };

function backlog({ clock }: Context, depth: number, oldestMs: number | undefined): Backlog {
  return { depth, lagSeconds: oldestMs === undefined ? 0 : Math.max(0, clock() - oldestMs) / 1_000 };
}

export function laneBacklogs(context: Context, { tail }: View): Status["lanes"] {
  const of = (lane: Lane): Backlog => {
    const { jobs, oldestMs } = tail.depth(lane);
    return backlog(context, jobs, oldestMs);
  };
  return { light: of("light"), heavy: of("heavy") };
}

export async function storedFigures(context: Context, view: View): Promise<StoredFigures> {
  const { store, queue, settings } = context;
  const [gauges, leases] = await Promise.all([store.monitoring.gauges(), store.leases.list("")]);
  // The relay's place outlives the queue that it was for.
  const following = leases.filter(({ name, held }) =>
    name === "relay" ? held || queue : name === NOTIFICATIONS_LEASE || name.startsWith("subscription:"),
  );
  const consumers: Status["consumers"] = [];
  for (const { name, position } of following.slice(0, MOST_CONSUMERS)) {
    const read = Math.max(0, position);
    const [oldest] = read < view.position ? (await store.log.since(read, 1)).commits : [];
    consumers.push({ name, ...backlog(context, oldest ? view.position - read : 0, oldest?.timeMs) });
  }
  if (settings.webhookUrl || gauges.webhooks > 0)
    consumers.push({ name: "webhooks", ...backlog(context, gauges.webhooks, gauges.oldestWebhookMs) });
  return { consumers, deadLetters: gauges.deadLetters, accounts: gauges.lastAccount };
}
