import { NOTIFICATIONS_LEASE } from "../../../ports/notification-store.js";
import type { Background } from "../../core/background.js";
import { LogConsumer, OLDEST } from "../../core/log/log-consumer.js";
import type { Uses } from "../../core/services.js";
import { Wakeup } from "../../core/wakeup.js";
import { Badges } from "./badge.js";
import { Marker } from "./marker.js";
import type { Receiver } from "./receiver.js";
import { recorder } from "./recorder.js";
import { LONGEST_WAIT_MS, WEBHOOK_LIFE_MS } from "./retries.js";
import { WebhookCounters, WebhookSender } from "./webhooks.js";

const TIDY_EVERY_MS = 5_000;
const OUTBOX_SIZE = 100_000;
/** A follow, request, reaction or repost that is made again within this time of being undone is no news. */
const REPEAT_WINDOW_MS = 7 * 24 * 3_600_000;

/** What reads and marks share. In a worker it also makes, sends and expires notifications. */
export class Notifier {
  readonly counters = new WebhookCounters();
  readonly badges = new Badges();
  readonly marker: Marker;

  constructor(
    private readonly services: Uses<
      "store" | "notificationStore" | "settings" | "clock" | "retentionClock" | "logger" | "log" | "readings"
    >,
    receiver: Receiver | undefined,
    background: Background,
  ) {
    this.marker = new Marker(services.notificationStore);
    background.onStop(() => this.marker.drained());
    if (!services.settings.worker) return;
    const recorded = new Wakeup();
    const record = recorder(services, recorded, background.signal);
    const consumer = new LogConsumer(services, NOTIFICATIONS_LEASE, OLDEST, record);
    background.onStop(() => consumer.stop());
    background.run({ name: "expiring notifications", restMs: TIDY_EVERY_MS, step: () => this.tidy() });
    if (receiver) new WebhookSender(services, receiver, this.counters, background, recorded).start();
  }

  private async tidy(): Promise<boolean> {
    const { notificationStore, clock, retentionClock = clock, settings, logger } = this.services;
    await notificationStore.outbox.recall(clock() + 2 * LONGEST_WAIT_MS);
    const dropped = await notificationStore.outbox.shed(retentionClock() - WEBHOOK_LIFE_MS, OUTBOX_SIZE);
    this.counters.webhooksDropped += dropped;
    if (dropped > 0) logger.warn({ dropped }, "gave up on webhooks that were too old, or too many");
    const beforeMs = retentionClock() - settings.notificationRetention;
    const undoneBeforeMs = Math.max(beforeMs, retentionClock() - REPEAT_WINDOW_MS);
    return (await notificationStore.expire(beforeMs, undoneBeforeMs)) || dropped > 0;
  }
}
