import { messageOf } from "../../../model/errors.js";
import { pause } from "../../../model/retry.js";
import type { Attempt, ClaimedWebhook } from "../../../ports/notification-store.js";
import type { Background } from "../../core/background.js";
import type { Parts } from "../../core/parts.js";
import type { Uses } from "../../core/services.js";
import type { Wakeup } from "../../core/wakeup.js";
import { messageFor } from "./message.js";
import { type Failure, type Receiver, sendTo } from "./receiver.js";
import { LONGEST_WAIT_MS, retryWaitMs } from "./retries.js";

const AT_ONCE = 32;
const POLL_MS = 250;
const GATHER_MS = 5;
/** After this, another worker takes over an attempt. It is well past the timeout of one. */
const CLAIM_MS = 60_000;
/** A failure keeps its slot this long, so a receiver that refuses at once cannot keep the store busy. */
const FAILURE_REST_MS = 1_000;
const WARN_EVERY_MS = 10_000;

const GONE = 410;
const TOO_MANY_REQUESTS = 429;
/** With these, `Retry-After` is about the receiver, and so holds for every message. */
const OVERLOADED = new Set([TOO_MANY_REQUESTS, 502, 503, 504]);

/** Held by all senders together. It outlasts a restart of them all. */
const SENDERS = { lease: "webhooks", holder: "senders", ttlMs: 3_600_000, renewMs: 60_000 };

/** The worker that makes notifications may be one that was not given the URL, and must still fill the outbox. */
export async function wantsWebhooks({
  settings,
  store,
}: Pick<Parts, "settings" | "store">): Promise<boolean> {
  return Boolean(settings.webhookUrl) || (await store.leases.list(SENDERS.lease)).some(({ held }) => held);
}

/** What this process has done since it started. */
export class WebhookCounters {
  webhooksSent = 0;
  /** Attempts. */
  webhooksFailed = 0;
  /** Given up for their age, for want of room, or on a 410. */
  webhooksDropped = 0;
}

/** Sends what is due in the outbox, at least once. A slow answer takes up one slot, and holds up no other. */
export class WebhookSender {
  private readonly sending = new Set<Promise<void>>();
  private readonly ended: Attempt[] = [];
  private warnAtMs = 0;
  private quietUntilMs = 0;
  private gone = false;

  constructor(
    private readonly services: Uses<"store" | "notificationStore" | "readings" | "clock" | "logger">,
    private readonly receiver: Receiver,
    private readonly counters: WebhookCounters,
    private readonly background: Background,
    private readonly wakeup: Wakeup,
  ) {}

  start(): void {
    const { background, wakeup } = this;
    const step = (): Promise<undefined> => this.exchange(this.room());
    const announce = (): Promise<false> =>
      this.services.store.leases.hold(SENDERS.lease, SENDERS.holder, SENDERS.ttlMs, 0).then(() => false);
    background.run({ name: "asking for webhooks", restMs: SENDERS.renewMs, step: announce });
    background.run({ name: "sending webhooks", restMs: POLL_MS, gatherMs: () => GATHER_MS, wakeup, step });
    background.onStop(async () => {
      await Promise.all(this.sending);
      // If the store is away, the claims lapse by themselves.
      await this.exchange(0).catch(() => {});
    });
  }

  /** How many more attempts may begin now. */
  private room(): number {
    const nowMs = this.services.clock();
    // No wait is this long, so the clock has gone back.
    if (this.quietUntilMs > nowMs + 2 * LONGEST_WAIT_MS) this.quietUntilMs = 0;
    return this.gone || nowMs < this.quietUntilMs ? 0 : AT_ONCE - this.sending.size;
  }

  private async exchange(limit: number): Promise<undefined> {
    const { notificationStore, clock } = this.services;
    const [ended, nowMs] = [this.ended.slice(), clock()];
    const claimed = await notificationStore.outbox.exchange(ended, {
      nowMs,
      untilMs: nowMs + CLAIM_MS,
      limit,
    });
    this.ended.splice(0, ended.length);
    for (const delivery of claimed) {
      const sending: Promise<void> = this.attempt(delivery).then((retryAtMs) => {
        this.ended.push({ ...delivery, retryAtMs });
        this.sending.delete(sending);
        this.wakeup.ring();
      });
      this.sending.add(sending);
    }
  }

  /** Gives when to try again, if at all. */
  private async attempt(delivery: ClaimedWebhook): Promise<number | undefined> {
    const { clock, logger } = this.services;
    const { signal } = this.background;
    const failure = await this.send(delivery).catch((error): Failure => ({ reason: messageOf(error) }));
    if (failure === undefined) return undefined;
    if (signal.aborted) return clock();
    const { reason, status = 0, askedWaitMs } = failure;
    if (status === GONE) return this.disable();
    const retryAtMs = Math.ceil(clock()) + Math.max(retryWaitMs(delivery.attempts), askedWaitMs ?? 0);
    const quietMs = askedWaitMs ?? (status === TOO_MANY_REQUESTS ? retryWaitMs(1) : 0);
    if (OVERLOADED.has(status)) this.quietUntilMs = Math.max(this.quietUntilMs, clock() + quietMs);
    this.counters.webhooksFailed++;
    if (performance.now() >= this.warnAtMs) {
      this.warnAtMs = performance.now() + WARN_EVERY_MS;
      logger.warn({ error: reason, askedWaitMs }, "a webhook failed, and will be tried again");
    }
    await pause(FAILURE_REST_MS, signal);
    return retryAtMs;
  }

  /** The refused message goes, or it would disable the receiver again after a restart. The others stay in the outbox. */
  private disable(): undefined {
    if (!this.gone)
      this.services.logger.error(
        {},
        "the webhook URL answered 410 Gone, so this worker sends no more until it restarts",
      );
    this.gone = true;
    this.counters.webhooksFailed++;
    this.counters.webhooksDropped++;
  }

  private async send(delivery: ClaimedWebhook): Promise<Failure | undefined> {
    const message = await messageFor(this.services, delivery);
    if (!message) return void (await this.services.notificationStore.withhold(delivery));
    const failure = await sendTo(this.receiver, message, this.services.clock(), this.background.signal);
    if (failure === undefined) this.counters.webhooksSent++;
    return failure;
  }
}
