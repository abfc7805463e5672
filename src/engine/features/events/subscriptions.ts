import { FanlineError } from "../../../model/errors.js";
import type { FeedEvent } from "../../../model/event.js";
import { nameField } from "../../../model/fields.js";
import { subscribeOptionsSchema } from "../../../model/inputs.js";
import { parse } from "../../../model/parse.js";
import type { Store } from "../../../ports/store.js";
import { type CommitHandler, LogConsumer, OLDEST } from "../../core/log/log-consumer.js";
import type { Uses } from "../../core/services.js";
import { lostBefore, toEvents } from "./to-events.js";

const EVENTS_PER_CALL = 1_000;

export type EventHandler = (events: FeedEvent[]) => unknown;

export interface Subscription {
  /** Waits for the handler in progress. The place is kept for the next subscriber of this name. */
  close(): Promise<void>;
}

const leaseOf = (name: unknown): string => `subscription:${parse(nameField, name, "name")}`;

export function inEvents(store: Store, handle: EventHandler): CommitHandler {
  return async (commits, lost) => {
    const events = (lost ? commits.slice(0, 1).map(lostBefore) : []).concat(await toEvents(store, commits));
    for (let at = 0; at < events.length; at += EVENTS_PER_CALL)
      await handle(events.slice(at, at + EVENTS_PER_CALL));
    return events.length === 0 ? "ignored" : undefined;
  };
}

/** The application's named, durable subscriptions to events. */
export class Subscriptions {
  /** Each with the name of its lease. */
  private readonly open = new Map<Subscription, string>();
  private closed = false;

  constructor(private readonly services: Uses<"store" | "logger" | "log">) {}

  /** Once this resolves, every later event will reach a subscriber of this name. */
  async subscribe(name: unknown, handle: EventHandler, options: unknown): Promise<Subscription> {
    const lease = leaseOf(name);
    const { from } = parse(subscribeOptionsSchema, options ?? {}, "options");
    if (typeof handle !== "function") throw new FanlineError("invalid_input", "handler must be a function");
    const start = from === "oldest" ? OLDEST : (await this.services.log.catchUp()).position;
    if (this.closed) throw new FanlineError("closed", "Fanline has been closed");
    const consumer = new LogConsumer(this.services, lease, start, inEvents(this.services.store, handle));
    // A subscriber is there to wait, so unlike the engine's own loops it keeps the process alive.
    const alive = setInterval(() => {}, 2 ** 30);
    const subscription: Subscription = {
      close: async () => {
        await consumer.stop();
        clearInterval(alive);
        this.open.delete(subscription);
      },
    };
    this.open.set(subscription, lease);
    try {
      await consumer.hold();
    } catch (error) {
      await subscription.close();
      throw error;
    }
    return subscription;
  }

  async unsubscribe(name: unknown): Promise<void> {
    const lease = leaseOf(name);
    await Promise.all([...this.open].filter(([, each]) => each === lease).map(([{ close }]) => close()));
    await this.services.store.leases.remove(lease);
  }

  async closeAll(): Promise<void> {
    this.closed = true;
    await Promise.all(Array.from(this.open.keys(), ({ close }) => close()));
  }
}
