import {
  type BaseOptions,
  compatibilityPartitioner,
  type MessageToProduce,
  ProduceAcks,
  Producer,
} from "@platformatic/kafka";
import { backoffMs, pause } from "../../model/retry.js";
import type { QueueMessage } from "../../ports/queue.js";
import { abortable, within } from "../queue/deadline.js";
import { RenewedClient } from "./client.js";
import { refusedWith } from "./errors.js";
import { isMissingTopic, type Topic } from "./topic.js";

/** Half of what a broker takes for one partition by default, since all may be for one. */
const MAX_REQUEST_BYTES = 512 * 1024;
const RECORD_OVERHEAD_BYTES = 20;
const REQUEST_TIMEOUT_MS = 10_000;

type KafkaRecord = MessageToProduce<Buffer, Buffer, Buffer, Buffer>;

/**
 * A request is sent only once the one before it is acknowledged, and a partition takes its share of a
 * request whole or not at all. So a retry may repeat messages, but none overtakes another of its key.
 */
export class Publisher {
  readonly #producer: RenewedClient<Producer>;

  constructor(
    private readonly topic: Topic,
    options: BaseOptions,
  ) {
    this.#producer = new RenewedClient(
      options,
      (all) => new Producer({ ...all, partitioner: compatibilityPartitioner, repeatOnStaleMetadata: false }),
    );
  }

  async publish(messages: readonly QueueMessage[], closing: AbortSignal): Promise<void> {
    for (const records of requestsFor(this.topic.name, messages)) {
      await within(REQUEST_TIMEOUT_MS, (signal) => this.#send(records, signal), closing);
    }
  }

  close(): void {
    this.#producer.dispose();
  }

  async #send(messages: KafkaRecord[], signal: AbortSignal): Promise<void> {
    for (let attempt = 0; !signal.aborted; attempt++) {
      try {
        await this.#producer.use((producer) =>
          abortable(producer.send({ messages, acks: ProduceAcks.ALL }), signal),
        );
        return;
      } catch (error) {
        if (isMissingTopic(error)) await this.topic.ensure(signal);
        else if (!refusedWith(error, "hasStaleMetadata", true)) throw error;
        await pause(backoffMs(attempt), signal);
      }
    }
    signal.throwIfAborted();
  }
}

function* requestsFor(topic: string, messages: readonly QueueMessage[]): Generator<KafkaRecord[]> {
  let records: KafkaRecord[] = [];
  let totalBytes = 0;
  for (const message of messages) {
    const key = Buffer.from(message.key);
    const value = Buffer.from(message.body);
    const bytes = key.length + value.length + RECORD_OVERHEAD_BYTES;
    if (records.length > 0 && totalBytes + bytes > MAX_REQUEST_BYTES) {
      yield records;
      records = [];
      totalBytes = 0;
    }
    records.push({ topic, key, value });
    totalBytes += bytes;
  }
  if (records.length > 0) yield records;
}
