import { keyOf } from "../../../model/event.js";
import type { Queue } from "../../../ports/queue.js";
import { LogConsumer, OLDEST } from "../../core/log/log-consumer.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Parts } from "../../core/parts.js";
import { inEvents } from "./subscriptions.js";

/** Publishes the log to the queue. One worker does at a time, which is what keeps each author's order. */
export function startRelay(
  parts: Pick<Parts, "store" | "logger">,
  log: LogFollower,
  queue: Queue,
): LogConsumer {
  const publish = inEvents(parts.store, (events) =>
    queue.publish(events.map((event) => ({ key: keyOf(event), id: event.id, body: JSON.stringify(event) }))),
  );
  return new LogConsumer(parts, log, "relay", OLDEST, publish);
}
