export interface QueueMessage {
  /** Messages with one key are delivered in order. Up to 256 bytes of any text. */
  key: string;
  /** Unique to the message, and the same when it is published again. Up to 64 ASCII letters, digits and dashes. */
  id: string;
  body: string;
}

export interface Consumer {
  /** Waits for the handler in progress, then leaves the group. */
  stop(): Promise<void>;
}

/** An outside broker between the change log and the workers. Delivery is at least once. */
export interface Queue {
  /** Resolves once the broker has them all. Rejects with `unavailable`, in bounded time, during an outage. */
  publish(messages: readonly QueueMessage[]): Promise<void>;
  /**
   * Joins the workers' group, which shares the messages. They are acknowledged only after `handle` resolves,
   * however long it takes, and come again if it rejects. Outages are waited out, from the very start.
   */
  consume(handle: (bodies: string[]) => Promise<void>): Consumer;
  /** Rejects with `unavailable`, in bounded time, unless the broker answers now. */
  check(): Promise<void>;
  close(): Promise<void>;
}
