import { keyOf } from "../../model/event.js";
import type { Queue } from "../../ports/queue.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import { LogConsumer, OLDEST } from "./log-consumer.js";
import { inEvents } from "./subscriptions.js";

/** Publishes the log to the queue. One worker does at a time, which is what keeps each author's order. */
export function startRelay(context: Context, log: LogFollower, queue: Queue): LogConsumer {
  const publish = inEvents(context, (events) =>
    queue.publish(events.map((event) => ({ key: keyOf(event), id: event.id, body: JSON.stringify(event) }))),
  );
  return new LogConsumer(context, log, "relay", OLDEST, publish);
}
