import type { Message } from "@aws-sdk/client-sqs";
import { messageOf } from "../../model/errors.js";
import { pause } from "../../model/retry.js";
import type { Logger } from "../../ports/logger.js";
import { MAX_DELIVERY, type Worker } from "../queue/broker-queue.js";
import { BATCH_ENTRIES, type QueueClient } from "./client.js";
import { unpack } from "./parcel.js";

const LONG_POLL_SECONDS = 20;
/** How long a dead worker keeps its messages. */
const HIDE_SECONDS = 15;
const RENEW_EVERY_MS = 4_000;
const MAX_EXTRA_RECEIVES = 9;

/** Feeds the worker, until it stops or anything fails. */
export async function feed(client: QueueClient, worker: Worker, logger: Logger): Promise<void> {
  const { stopping } = worker;
  while (!stopping.aborted) {
    const messages = await gather(client, stopping);
    const handled = new AbortController();
    const hidden = keepHidden(client, messages, handled.signal, logger);
    const bodies = messages.flatMap(({ Body = "" }) => unpack(Body));
    const accepted = await deliverAll(bodies, worker);
    handled.abort();
    await hidden;
    await (accepted ? client.delete(messages) : client.hide(messages, 0));
    worker.answered();
  }
}

/**
 * One long poll, and if that comes back full, several more calls at once. SQS gives out no more of a
 * key while some of it is in flight, so each key comes from one call, in order.
 */
async function gather(client: QueueClient, stopping: AbortSignal): Promise<Message[]> {
  const first = await client.receive(LONG_POLL_SECONDS, HIDE_SECONDS, stopping);
  if (first.length < BATCH_ENTRIES) return first;
  const extra = await Promise.allSettled(
    Array.from({ length: MAX_EXTRA_RECEIVES }, () => client.receive(0, HIDE_SECONDS, stopping)),
  );
  return first.concat(...extra.map((call) => (call.status === "fulfilled" ? call.value : [])));
}

async function deliverAll(bodies: string[], { deliver, stopping }: Worker): Promise<boolean> {
  for (let start = 0; start < bodies.length; start += MAX_DELIVERY) {
    if (!(await deliver(bodies.slice(start, start + MAX_DELIVERY), stopping))) return false;
  }
  return true;
}

async function keepHidden(
  client: QueueClient,
  messages: Message[],
  handled: AbortSignal,
  logger: Logger,
): Promise<void> {
  for (;;) {
    await pause(RENEW_EVERY_MS, handled);
    if (handled.aborted) return;
    await client.hide(messages, HIDE_SECONDS).catch((error) => {
      logger.warn({ reason: messageOf(error) }, "SQS may deliver the batch in hand again");
    });
  }
}
