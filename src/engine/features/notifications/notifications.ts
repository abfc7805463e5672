import { decodeCursor, newerPosition } from "../../../model/cursor.js";
import { FanlineError } from "../../../model/errors.js";
import { pageOptionsSchema } from "../../../model/inputs.js";
import { GROUP_ID, markReadSchema, markSeenSchema } from "../../../model/notifications.js";
import { parse, parseAccount } from "../../../model/parse.js";
import { NOTIFICATIONS_LEASE, type SeenMarks } from "../../../ports/notification-store.js";
import type { Background } from "../../core/background.js";
import { LogConsumer, OLDEST } from "../../core/log/log-consumer.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Context } from "../../core/parts.js";
import type { Readers } from "../../core/reads/readings.js";
import { NOBODY } from "../../core/rules/viewer.js";
import { Wakeup } from "../../core/wakeup.js";
import { requireOwner } from "../../rules/viewpoint.js";
import { Badges } from "./badge.js";
import { Marker } from "./marker.js";
import { notificationPage } from "./page.js";
import { endpointOf } from "./receiver.js";
import { recorder, untilRecorded } from "./recorder.js";
import { LONGEST_WAIT_MS, WEBHOOK_LIFE_MS } from "./retries.js";
import { WebhookCounters, WebhookSender } from "./webhooks.js";

const TIDY_EVERY_MS = 5_000;
const OUTBOX_SIZE = 100_000;
/** A follow, request, reaction or repost that is made again within this time of being undone is no news. */
const REPEAT_WINDOW_MS = 7 * 24 * 3_600_000;

function marksOf(upTo: string, position: number): SeenMarks {
  if (GROUP_ID.test(upTo) && Number(upTo) <= position) return { id: Number(upTo), latest: 0 };
  if (upTo.startsWith("n"))
    return { id: 0, latest: newerPosition(decodeCursor(upTo, "olderEntries"), position) };
  throw new FanlineError(
    "invalid_input",
    "upTo must be a notification's id, or the `newer` of a page of them",
  );
}

/** Reads and marks notifications; and in a worker, makes, sends and expires them. Each method validates its input. */
export class Notifications {
  readonly counters = new WebhookCounters();
  private readonly badges = new Badges();
  private readonly marker: Marker;

  constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
    private readonly readers: Readers,
    background: Background,
  ) {
    this.marker = new Marker(context.store.notifications);
    background.onStop(() => this.marker.drained());
    const endpoint = endpointOf(context.settings);
    if (!context.settings.worker) return;
    const recorded = new Wakeup();
    const record = recorder(context, recorded, background.signal);
    const consumer = new LogConsumer(context, log, NOTIFICATIONS_LEASE, OLDEST, record);
    background.onStop(() => consumer.stop());
    background.run({ name: "expiring notifications", restMs: TIDY_EVERY_MS, step: () => this.tidy() });
    if (endpoint) new WebhookSender(context, readers, endpoint, this.counters, background, recorded).start();
  }

  /** Serialized. */
  async page(account: unknown, options: unknown = {}): Promise<string> {
    const [name, query] = [parseAccount(account), parse(pageOptionsSchema, options, "options")];
    requireOwner(name, query, "notifications");
    return this.readers.read(name, (reading) =>
      notificationPage(this.context, this.log, this.badges, reading, query),
    );
  }

  async markSeen(account: unknown, request: unknown): Promise<void> {
    const [name, { upTo }] = [parseAccount(account), parse(markSeenSchema, request, "body")];
    const recipient = await this.keyOf(name);
    const { position, seen } = await this.context.store.notifications.standing(recipient);
    await this.marker.seen(recipient, seen, marksOf(upTo, position));
  }

  async markRead(account: unknown, request: unknown): Promise<void> {
    const [name, { ids }] = [parseAccount(account), parse(markReadSchema, request, "body")];
    if (ids.length > 0) await this.marker.read(await this.keyOf(name), ids.map(Number));
  }

  /** For an export, so that it lacks none, and after an import, so that they show. */
  recorded(): Promise<void> {
    return untilRecorded(this.context);
  }

  private async keyOf(name: string): Promise<number> {
    return (await (await this.log.catchUp()).accountKeys.find(name)) ?? NOBODY;
  }

  private async tidy(): Promise<boolean> {
    const { store, clock, retentionClock = clock, settings, logger } = this.context;
    await store.notifications.outbox.recall(clock() + 2 * LONGEST_WAIT_MS);
    const dropped = await store.notifications.outbox.shed(retentionClock() - WEBHOOK_LIFE_MS, OUTBOX_SIZE);
    this.counters.webhooksDropped += dropped;
    if (dropped > 0) logger.warn({ dropped }, "gave up on webhooks that were too old, or too many");
    const beforeMs = retentionClock() - settings.notificationRetention;
    const undoneBeforeMs = Math.max(beforeMs, retentionClock() - REPEAT_WINDOW_MS);
    return (await store.notifications.expire(beforeMs, undoneBeforeMs)) || dropped > 0;
  }
}
