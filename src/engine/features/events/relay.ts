import { keyOf } from "../../../model/event.js";
import type { Queue } from "../../../ports/queue.js";
import { LogConsumer, OLDEST } from "../../core/log/log-consumer.js";
import type { Uses } from "../../core/services.js";
import { inEvents } from "./subscriptions.js";

/** Publishes the log to the queue. One worker does at a time, which is what keeps each author's order. */
export function startRelay(
  services: Uses<"store" | "logger" | "log">,

  queue: Queue,
): LogConsumer {
  const publish = inEvents(services.store, (events) =>
    queue.publish(events.map((event) => ({ key: keyOf(event), id: event.id, body: JSON.stringify(event) }))),
  );
  return new LogConsumer(services, "relay", OLDEST, publish);
}
