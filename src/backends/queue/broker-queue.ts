/**
 * What every broker's adapter shares: its life cycle, its errors, and waiting out failures.
 * An adapter supplies a `Broker`, whose methods may fail in any way at any time.
 */
import { setMaxListeners } from "node:events";
import { within } from "../../model/deadline.js";
import { FanlineError, messageOf } from "../../model/errors.js";
import { backoffMs, pause } from "../../model/retry.js";
import type { Logger } from "../../ports/logger.js";
import type { Consumer, Queue, QueueMessage } from "../../ports/queue.js";

const CHECK_TIMEOUT_MS = 5_000;

/** The most bodies that a handler is given at once. */
export const MAX_DELIVERY = 1_000;

/** Calls the handler until it accepts the bodies. False if `giveUp` aborted first. Never cuts a call short. */
export type Deliver = (bodies: string[], giveUp: AbortSignal) => Promise<boolean>;

export interface Worker {
  deliver: Deliver;
  stopping: AbortSignal;
  /** To be called whenever the broker answers a request for messages. */
  answered(): void;
}

export interface Broker {
  name: string;
  publish(messages: readonly QueueMessage[], closing: AbortSignal): Promise<void>;
  /** Feeds the worker until it is stopping. It is run again, after a pause, whenever it ends sooner. */
  feed(worker: Worker): Promise<void>;
  check(signal: AbortSignal): Promise<void>;
  close(): void;
  /** The cause of a failure, with no password and no message body in it. */
  explain(error: unknown): string;
}

export function queueOn(broker: Broker, logger: Logger): Queue {
  const closing = sharedController();
  const consumers = new Set<Consumer>();

  function refuseIfClosed(): void {
    if (closing.signal.aborted) throw new FanlineError("closed", `The ${broker.name} queue is closed.`);
  }

  async function call(work: () => Promise<void>): Promise<void> {
    refuseIfClosed();
    try {
      await work();
    } catch (error) {
      refuseIfClosed();
      // No `cause`: a client's errors may carry whole requests and responses.
      throw new FanlineError("unavailable", `${broker.name} is unavailable: ${broker.explain(error)}`);
    }
  }

  return {
    publish: (messages) => call(() => broker.publish(messages, closing.signal)),
    check: () => call(() => within(CHECK_TIMEOUT_MS, (signal) => broker.check(signal), closing.signal)),
    consume(handle: (bodies: string[]) => Promise<void>): Consumer {
      refuseIfClosed();
      const stopping = sharedController();
      const fed = keepFeeding(broker, deliverTo(handle, logger), stopping.signal, logger);
      const consumer = {
        async stop(): Promise<void> {
          stopping.abort();
          await fed;
          consumers.delete(consumer);
        },
      };
      consumers.add(consumer);
      return consumer;
    },
    async close(): Promise<void> {
      closing.abort();
      await Promise.all([...consumers].map((consumer) => consumer.stop()));
      broker.close();
    },
  };
}

/** Every request in flight listens to it, which is no leak. */
function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

function deliverTo(handle: (bodies: string[]) => Promise<void>, logger: Logger): Deliver {
  return async (bodies, giveUp) => {
    for (let attempt = 0; !giveUp.aborted; attempt++) {
      try {
        if (bodies.length > 0) await handle([...bodies]);
        return true;
      } catch (error) {
        logger.warn({ reason: messageOf(error) }, "A batch from the queue failed, and will be tried again");
        await pause(backoffMs(attempt), giveUp);
      }
    }
    return false;
  };
}

async function keepFeeding(
  broker: Broker,
  deliver: Deliver,
  stopping: AbortSignal,
  logger: Logger,
): Promise<void> {
  let failures = 0;
  let lastReason: string | undefined;
  const answered = (): void => {
    if (failures > 0) logger.info({}, `The worker is reading from ${broker.name}`);
    failures = 0;
    lastReason = undefined;
  };
  while (!stopping.aborted) {
    try {
      await broker.feed({ deliver, stopping, answered });
    } catch (error) {
      if (stopping.aborted) return;
      const reason = broker.explain(error);
      if (reason !== lastReason) logger.warn({ reason }, `The worker is waiting for ${broker.name}`);
      lastReason = reason;
    }
    await pause(backoffMs(failures++), stopping);
  }
}
