import { messageOf } from "../../model/errors.js";
import type { Logger } from "../../ports/logger.js";
import type { Queue } from "../../ports/queue.js";
import { queueOn } from "../queue/broker-queue.js";
import { parseQueueUrl } from "./address.js";
import { QueueClient } from "./client.js";
import { feed } from "./consumer.js";
import { pack } from "./parcel.js";

export interface SqsSettings {
  queueUrl: string;
  logger: Logger;
}

/** Connects on first use, so it fails only on a bad setting. */
export function openSqsQueue({ queueUrl, logger }: SqsSettings): Queue {
  const client = new QueueClient(parseQueueUrl(queueUrl));
  return queueOn(
    {
      name: "SQS",
      async publish(messages, closing): Promise<void> {
        for (const round of pack(messages)) await client.send(round, closing);
      },
      feed: (worker) => feed(client, worker, logger),
      check: (signal) => client.check(signal),
      close: () => client.close(),
      explain,
    },
    logger,
  );
}

function explain(error: unknown): string {
  const named = error instanceof Error && !/^(Aggregate)?Error$/.test(error.name);
  return named ? `${error.message} (${error.name})` : messageOf(error);
}
