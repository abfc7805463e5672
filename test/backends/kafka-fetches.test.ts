import { Consumer } from "@platformatic/kafka";
import { expect, it, vi } from "vitest";
import { openKafkaQueue } from "../../src/backends/kafka/queue.js";
import { SILENT } from "../../src/ports/logger.js";
import { collect, message } from "../support/queues.js";
import { describeWith } from "../support/servers/available.js";
import { freshTopic, kafkaServer, startKafka } from "../support/servers/kafka.js";

describeWith([kafkaServer], "a worker on Kafka", () => {
  it("takes none of the broker's fetch sessions", async ({ onTestFinished }) => {
    const kafka = await startKafka();
    onTestFinished(() => kafka.kill());
    const fetches = vi.spyOn(Consumer.prototype, "fetch");
    const topic = freshTopic();
    const queue = openKafkaQueue({
      brokers: [kafka.broker],
      topic,
      group: topic,
      tls: false,
      logger: SILENT,
    });
    onTestFinished(() => queue.close());
    await queue.publish([message("one")]);
    await collect(queue).until("one");
    const answers = fetches.mock.settledResults.filter(({ type }) => type === "fulfilled");
    expect(new Set(answers.map(({ value }) => value.sessionId))).toEqual(new Set([0]));
  });
});
