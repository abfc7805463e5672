import { type BatchResultErrorEntry, type Message, SQS } from "@aws-sdk/client-sqs";
import pLimit from "p-limit";
import { within } from "../../model/deadline.js";
import { backoffMs, pause } from "../../model/retry.js";
import type { QueueAddress } from "./address.js";
import type { Parcel } from "./parcel.js";

/** SQS's limit on the entries of any one call. */
export const BATCH_ENTRIES = 10;
const CALLS_AT_ONCE = 10;
const CALL_TIMEOUT_MS = 15_000;
/** For the calls that closing has to wait for, as it cannot cut them short. */
const RECEIPT_TIMEOUT_MS = 5_000;
const MAX_BATCH_ATTEMPTS = 3;
const MAX_THROTTLED_ATTEMPTS = 10;

type BatchCall<Entry> = (
  input: { QueueUrl: string; Entries: (Entry & { Id: string })[] },
  options: { abortSignal: AbortSignal },
) => Promise<{ Failed?: BatchResultErrorEntry[] }>;

/** The calls that Fanline makes on one queue, for any number of entries, each in bounded time. */
export class QueueClient {
  readonly #sqs: SQS;
  readonly #url: string;

  constructor({ url, config }: QueueAddress) {
    this.#sqs = new SQS(config);
    this.#url = url;
  }

  async check(abortSignal: AbortSignal): Promise<void> {
    await this.#sqs.getQueueAttributes(
      { QueueUrl: this.#url, AttributeNames: ["QueueArn"] },
      { abortSignal },
    );
  }

  send(parcels: readonly Parcel[], closing: AbortSignal): Promise<void> {
    return this.#inBatches(parcels, (input, options) => this.#sqs.sendMessageBatch(input, options), closing);
  }

  async receive(waitSeconds: number, hideSeconds: number, stopping: AbortSignal): Promise<Message[]> {
    const input = {
      QueueUrl: this.#url,
      MaxNumberOfMessages: BATCH_ENTRIES,
      WaitTimeSeconds: waitSeconds,
      VisibilityTimeout: hideSeconds,
    };
    const { Messages = [] } = await within(
      waitSeconds * 1000 + CALL_TIMEOUT_MS,
      (abortSignal) => this.#sqs.receiveMessage(input, { abortSignal }),
      stopping,
    );
    return Messages;
  }

  hide(messages: readonly Message[], seconds: number): Promise<void> {
    const entries = messages.map(({ ReceiptHandle }) => ({ ReceiptHandle, VisibilityTimeout: seconds }));
    return this.#inBatches(entries, (input, options) =>
      this.#sqs.changeMessageVisibilityBatch(input, options),
    );
  }

  delete(messages: readonly Message[]): Promise<void> {
    const entries = messages.map(({ ReceiptHandle }) => ({ ReceiptHandle }));
    return this.#inBatches(entries, (input, options) => this.#sqs.deleteMessageBatch(input, options));
  }

  close(): void {
    this.#sqs.destroy();
  }

  /** After a failure it starts no more calls, and waits for those in flight. */
  async #inBatches<Entry>(
    entries: readonly Entry[],
    call: BatchCall<Entry>,
    signal?: AbortSignal,
  ): Promise<void> {
    const numbered = entries.map((entry, index) => ({ ...entry, Id: String(index) }));
    const batches = Array.from({ length: Math.ceil(entries.length / BATCH_ENTRIES) }, (_, index) =>
      numbered.slice(index * BATCH_ENTRIES, (index + 1) * BATCH_ENTRIES),
    );
    const failures: unknown[] = [];
    await pLimit(CALLS_AT_ONCE).map(batches, async (batch) => {
      if (failures.length > 0) return;
      await atAllowedRate((inTime) => this.#complete(batch, call, inTime), signal).catch((error) =>
        failures.push(error),
      );
    });
    if (failures.length > 0) throw failures[0];
  }

  /** A call succeeds even when some of its entries fail. */
  async #complete<Entry>(
    batch: (Entry & { Id: string })[],
    call: BatchCall<Entry>,
    abortSignal: AbortSignal,
  ): Promise<void> {
    let Entries = batch;
    for (let attempt = 0; ; attempt++) {
      const { Failed = [] } = await call({ QueueUrl: this.#url, Entries }, { abortSignal });
      const [first] = Failed;
      if (!first) return;
      if (attempt + 1 === MAX_BATCH_ATTEMPTS) throw new Error(`A message was refused (${first.Code}).`);
      Entries = Entries.filter(({ Id }) => Failed.some((failure) => failure.Id === Id));
      await pause(backoffMs(attempt), abortSignal);
    }
  }
}

/**
 * A FIFO queue takes 300 calls a second by default, and the SDK gives up after three refusals. A relay with a long
 * backlog would then start its pass again and again, and never reach the end.
 */
async function atAllowedRate(
  call: (inTime: AbortSignal) => Promise<void>,
  signal: AbortSignal | undefined,
): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await within(signal ? CALL_TIMEOUT_MS : RECEIPT_TIMEOUT_MS, call, signal);
    } catch (error) {
      const throttled = error instanceof Error && /Throttl/.test(error.name);
      if (!throttled || attempt + 1 === MAX_THROTTLED_ATTEMPTS) throw error;
      await pause(backoffMs(attempt), signal);
    }
  }
}
