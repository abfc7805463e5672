import { messageOf } from "../../model/errors.js";
import { backoffMs, pause } from "../../model/retry.js";
import type { Attempt, ClaimedWebhook } from "../../ports/notification-store.js";
import type { Background } from "../background.js";
import type { Context } from "../context.js";
import type { Readers } from "../timeline/readers.js";
import type { Wakeup } from "../wakeup.js";
import { type Endpoint, post } from "./endpoint.js";
import { messageFor } from "./message.js";

const AT_ONCE = 32;
const POLL_MS = 250;
const GATHER_MS = 5;
/** After this, another worker takes over an attempt. It is well past the timeout of one. */
const CLAIM_MS = 60_000;
const FIRST_RETRY_MS = 1_000;
const LONGEST_RETRY_MS = 3_600_000;
/** A failure keeps its slot this long, so an endpoint that refuses at once cannot keep the store busy. */
const FAILURE_REST_MS = 1_000;
const WARN_EVERY_MS = 10_000;

/** What this process has done since it started. */
export class WebhookCounters {
  webhooksSent = 0;
  /** Attempts. */
  webhooksFailed = 0;
  /** Given up for their age, or for want of room. */
  webhooksDropped = 0;
}

/** Sends what is due in the outbox, at least once. A slow answer takes up one slot, and holds up no other. */
export class WebhookSender {
  private readonly sending = new Set<Promise<void>>();
  private readonly ended: Attempt[] = [];
  private warnAtMs = 0;

  constructor(
    private readonly context: Context,
    private readonly readers: Readers,
    private readonly endpoint: Endpoint,
    private readonly counters: WebhookCounters,
    private readonly background: Background,
    private readonly wakeup: Wakeup,
  ) {}

  start(): void {
    const { background, wakeup } = this;
    const step = (): Promise<undefined> => this.exchange(AT_ONCE - this.sending.size);
    background.run({ name: "sending webhooks", restMs: POLL_MS, gatherMs: () => GATHER_MS, wakeup, step });
    background.onStop(async () => {
      await Promise.all(this.sending);
      // If the store is away, the claims lapse by themselves.
      await this.exchange(0).catch(() => {});
    });
  }

  private async exchange(limit: number): Promise<undefined> {
    const { store, clock } = this.context;
    const [ended, nowMs] = [this.ended.slice(), clock()];
    const claimed = await store.notifications.outbox.exchange(ended, {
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
    const { clock, logger } = this.context;
    const { signal } = this.background;
    const failure = await this.send(delivery).catch(messageOf);
    if (failure === undefined) return undefined;
    if (signal.aborted) return clock();
    this.counters.webhooksFailed++;
    if (performance.now() >= this.warnAtMs) {
      this.warnAtMs = performance.now() + WARN_EVERY_MS;
      logger.warn({ error: failure }, "a webhook failed, and will be tried again");
    }
    const retryAtMs =
      clock() + Math.round(backoffMs(delivery.attempts - 1, FIRST_RETRY_MS, LONGEST_RETRY_MS));
    await pause(FAILURE_REST_MS, signal);
    return retryAtMs;
  }

  private async send(delivery: ClaimedWebhook): Promise<string | undefined> {
    const message = await messageFor(this.context, this.readers, delivery);
    if (!message) return undefined;
    const failure = await post(this.endpoint, message, this.context.clock(), this.background.signal);
    if (failure === undefined) this.counters.webhooksSent++;
    return failure;
  }
}
