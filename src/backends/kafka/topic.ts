import {
  Admin,
  type Base,
  type BaseOptions,
  type ClusterTopicMetadata,
  UserError,
} from "@platformatic/kafka";
import { abortable } from "../../model/deadline.js";
import { backoffMs, pause } from "../../model/retry.js";
import { RenewedClient } from "./client.js";
import { refusedWith } from "./errors.js";

/** Divides evenly among 1, 2, 3, 4, 6 or 12 workers. */
const NEW_TOPIC_PARTITIONS = 12;
const MAX_LOOKS_AT_NEW_TOPIC = 8;

/** From the client's cache, which is a few seconds old at most, unless `forceUpdate` is set. */
export async function describeTopic(
  client: Base,
  topic: string,
  forceUpdate = false,
): Promise<ClusterTopicMetadata> {
  const { topics } = await client.metadata({ topics: [topic], forceUpdate });
  return topics.get(topic) as ClusterTopicMetadata;
}

export function isMissingTopic(error: unknown): boolean {
  return error instanceof UserError && error.message.startsWith("Unknown topic");
}

export class Topic {
  readonly #admin: RenewedClient<Admin>;

  constructor(
    readonly name: string,
    options: BaseOptions,
  ) {
    this.#admin = new RenewedClient(options, (all) => new Admin(all));
  }

  /** Asks the cluster afresh. It looks before it creates, so an existing topic needs no right to create. */
  ensure(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    return this.#admin.use((admin) => abortable(this.#ensure(admin, signal), signal));
  }

  close(): void {
    this.#admin.dispose();
  }

  async #ensure(admin: Admin, signal: AbortSignal): Promise<void> {
    if (await this.#exists(admin)) return;
    try {
      await admin.createTopics({ topics: [this.name], partitions: NEW_TOPIC_PARTITIONS });
    } catch (error) {
      if (!refusedWith(error, "apiId", "TOPIC_ALREADY_EXISTS")) {
        throw new Error(`Topic ${this.name} is missing, and could not be created.`, { cause: error });
      }
    }
    // Brokers hear of a new topic a moment after the controller has made it.
    for (let look = 0; look < MAX_LOOKS_AT_NEW_TOPIC; look++) {
      if (await this.#exists(admin)) return;
      await pause(backoffMs(look), signal);
    }
    throw new Error(`Topic ${this.name} was created, but has not appeared.`);
  }

  async #exists(admin: Admin): Promise<boolean> {
    try {
      await describeTopic(admin, this.name, true);
      return true;
    } catch (error) {
      if (isMissingTopic(error)) return false;
      throw error;
    }
  }
}
