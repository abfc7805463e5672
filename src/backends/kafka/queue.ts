import type { Queue } from "../../ports/queue.js";
import { queueOn } from "../queue/broker-queue.js";
import { feed } from "./consumer.js";
import { explain } from "./errors.js";
import { Publisher } from "./publisher.js";
import { repairLibrary } from "./repairs.js";
import { connectionOptions, type KafkaSettings } from "./settings.js";
import { Topic } from "./topic.js";

/** Connects on first use, so it fails only on a bad setting. */
export function openKafkaQueue(settings: KafkaSettings): Queue {
  const options = connectionOptions(settings);
  const topic = new Topic(settings.topic, options);
  const publisher = new Publisher(topic, options);
  repairLibrary();
  return queueOn(
    {
      name: "Kafka",
      publish: (messages, closing) => publisher.publish(messages, closing),
      feed: (worker) => feed(options, topic, settings.group, worker),
      check: (signal) => topic.ensure(signal),
      close(): void {
        publisher.close();
        topic.close();
      },
      explain,
    },
    settings.logger,
  );
}
