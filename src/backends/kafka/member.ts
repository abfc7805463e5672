import { type BaseOptions, type ClusterTopicMetadata, Consumer } from "@platformatic/kafka";
import { within } from "../../model/deadline.js";
import { type OpenClient, openClient } from "./client.js";
import { refusedWith } from "./errors.js";
import { describeTopic } from "./topic.js";

/** How long a dead worker keeps its partitions. Brokers allow no less than 6 s by default. */
const SESSION_TIMEOUT_MS = 8_000;
const HEARTBEAT_INTERVAL_MS = 1_000;
/** Members rejoin from their heartbeat, without waiting for a handler, so this can be short. */
const REBALANCE_TIMEOUT_MS = 12_000;
const JOIN_TIMEOUT_MS = REBALANCE_TIMEOUT_MS + 3_000;
const LEAVE_TIMEOUT_MS = 2_000;

/** The partitions that a member holds between two rebalances. */
export interface Assignment {
  partitions: number[];
  ended: AbortSignal;
}

/** One stay in the consumer group. Heartbeats and rebalances go on in the background, whatever the handler does. */
export class Member {
  readonly #group: OpenClient<Consumer>;
  readonly #stopping: AbortSignal;
  #generation = new AbortController();
  #failure: Error | undefined;
  #joinedOn: ClusterTopicMetadata | undefined;

  constructor(
    options: BaseOptions,
    groupId: string,
    private readonly topic: string,
    stopping: AbortSignal,
  ) {
    this.#group = openClient(
      options,
      (all) =>
        new Consumer({
          ...all,
          groupId,
          sessionTimeout: SESSION_TIMEOUT_MS,
          heartbeatInterval: HEARTBEAT_INTERVAL_MS,
          rebalanceTimeout: REBALANCE_TIMEOUT_MS,
          requestTimeout: JOIN_TIMEOUT_MS,
        }),
    );
    this.#stopping = stopping;
    stopping.addEventListener("abort", this.#endAssignment);
    const fail = (error: Error | undefined): void => {
      this.#failure ??= error;
      this.#endAssignment();
    };
    this.#group.client
      .on("consumer:group:join", this.#endAssignment)
      .on("consumer:heartbeat:error", ({ error }) => fail(error))
      .on("error", fail);
  }

  readonly #endAssignment = (): void => this.#generation.abort();

  async join(): Promise<void> {
    const { client } = this.#group;
    this.#joinedOn = await describeTopic(client, this.topic);
    client.topics.track(this.topic);
    await client.joinGroup({});
  }

  /** Throws once the membership is lost. */
  nextAssignment(): Assignment {
    if (this.#failure) throw this.#failure;
    this.#generation = new AbortController();
    return { partitions: this.#partitions(), ended: this.#generation.signal };
  }

  /** Throws if it is no longer the topic that the group divided up. */
  async describeTopic(forceUpdate = false): Promise<ClusterTopicMetadata> {
    const now = await describeTopic(this.#group.client, this.topic, forceUpdate);
    if (now.id !== this.#joinedOn?.id) throw new Error(`Topic ${this.topic} was deleted and made again.`);
    if (now.partitionsCount !== this.#joinedOn.partitionsCount) {
      throw new Error(`Topic ${this.topic} has new partitions.`);
    }
    return now;
  }

  /** By partition. Negative where the group has committed nothing. */
  async committed(partitions: number[]): Promise<bigint[]> {
    const byTopic = await this.#group.client.listCommittedOffsets({
      topics: [{ topic: this.topic, partitions }],
    });
    return byTopic.get(this.topic) ?? [];
  }

  async commit(nextOffsets: ReadonlyMap<number, bigint>): Promise<void> {
    // Commits go by name, and an offset from a deleted topic would skip messages of its successor.
    await this.describeTopic(true);
    const held = this.#partitions();
    const offsets = [...nextOffsets]
      .filter(([partition]) => held.includes(partition))
      .map(([partition, offset]) => ({ topic: this.topic, partition, offset, leaderEpoch: -1 }));
    try {
      if (offsets.length > 0) await this.#group.client.commit({ offsets });
    } catch (error) {
      // The next heartbeat rejoins, and the messages come again.
      if (!refusedWith(error, "needsRejoin", true)) throw error;
    }
  }

  async leave(): Promise<void> {
    this.#stopping.removeEventListener("abort", this.#endAssignment);
    // If the coordinator cannot be told, the session times out.
    await within(LEAVE_TIMEOUT_MS, async () => this.#group.client.leaveGroup()).catch(() => {});
    this.#group.dispose();
  }

  #partitions(): number[] {
    return this.#group.client.assignments?.find(({ topic }) => topic === this.topic)?.partitions ?? [];
  }
}
