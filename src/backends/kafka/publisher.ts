import {
  type BaseOptions,
  compatibilityPartitioner,
  type MessageToProduce,
  MultipleErrors,
  ProduceAcks,
  type ProduceResult,
  Producer,
  type produceV11,
} from "@platformatic/kafka";
import { abortable, within } from "../../model/deadline.js";
import { backoffMs, pause } from "../../model/retry.js";
import type { QueueMessage } from "../../ports/queue.js";
import { RenewedClient } from "./client.js";
import { refusedWith } from "./errors.js";
import { describeTopic, isMissingTopic, type Topic } from "./topic.js";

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
      (all) => new Producer({ ...all, repeatOnStaleMetadata: false }),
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

  /** Tries again while the topic is missing or leaders are moving, for the partitions that refused. */
  async #send(records: KafkaRecord[], signal: AbortSignal): Promise<void> {
    let messages = records;
    for (let attempt = 0; !signal.aborted; attempt++) {
      try {
        return await this.#producer.use((producer) => abortable(this.#produce(producer, messages), signal));
      } catch (error) {
        if (isMissingTopic(error)) await this.topic.ensure(signal);
        else if (!refusedWith(error, "hasStaleMetadata", true)) throw error;
        const written = writtenPartitions(error);
        messages = messages.filter(({ partition = -1 }) => !written.includes(partition));
        await pause(backoffMs(attempt), signal);
      }
    }
    signal.throwIfAborted();
  }

  async #produce(producer: Producer, messages: KafkaRecord[]): Promise<void> {
    const { partitionsCount } = await describeTopic(producer, this.topic.name);
    for (const message of messages) {
      message.partition = compatibilityPartitioner(message, message.key) % partitionsCount;
    }
    await producer.send({ messages, acks: ProduceAcks.ALL });
  }
}

/** Those of brokers that took everything, and those that the other brokers did take. */
function writtenPartitions(error: unknown): number[] {
  if (!(error instanceof MultipleErrors) || !error.produced) return [];
  const { offsets = [] }: ProduceResult = error.produced;
  const answers = error.errors
    .flatMap((each) => (each.response as produceV11.ProduceResponse | undefined)?.responses ?? [])
    .flatMap((topic) => topic.partitionResponses);
  return [
    ...offsets.map(({ partition }) => partition),
    ...answers.filter(({ errorCode }) => errorCode === 0).map(({ index }) => index),
  ];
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
