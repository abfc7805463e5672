import { randomInt } from "node:crypto";
import {
  type ClusterTopicMetadata,
  type Consumer,
  FetchIsolationLevels,
  IS_CONTROL,
  ListOffsetTimestamps,
  type RecordsBatch,
} from "@platformatic/kafka";

const FETCH_BYTES = 1024 * 1024;
const FETCH_WAIT_MS = 1_000;
/** Fanline writes no transactions, and someone else's open one must not hold it up. */
const isolationLevel = FetchIsolationLevels.READ_UNCOMMITTED;

export interface Fetched {
  partition: number;
  /** What to commit once this entry is done. */
  nextOffset: bigint;
  /** Undefined where there is only an offset to pass: a null value, or a transaction's marker. */
  body: string | undefined;
}

/**
 * Reads some partitions. Each leader has one fetch outstanding at most, so memory is bounded by the
 * number of brokers, and an idle broker's long poll does not hold up the others.
 */
export class Reader {
  readonly #positions = new Map<number, bigint>();
  readonly #busyLeaders = new Set<number>();
  readonly #arrived: { leader: number; entries: Promise<Fetched[]> }[] = [];
  #wake = (): void => {};

  constructor(
    private readonly client: Consumer,
    private readonly topic: string,
  ) {}

  /** Starts at the committed offsets, or at the earliest where the log does not hold them. */
  async seek(partitions: number[], committed: bigint[]): Promise<void> {
    const earliest = await this.#offsetsAt(ListOffsetTimestamps.EARLIEST, partitions);
    const latest = await this.#offsetsAt(ListOffsetTimestamps.LATEST, partitions);
    for (const partition of partitions) {
      const first = earliest[partition] as bigint;
      const offset = committed[partition] ?? first;
      const held = offset >= first && offset <= (latest[partition] as bigint);
      this.#positions.set(partition, held ? offset : first);
    }
  }

  /** What the next broker to answer has, which may be nothing. */
  async next({ id, partitions: layout }: ClusterTopicMetadata): Promise<Fetched[]> {
    const partitions = [...this.#positions.keys()];
    const leaderOf = (partition: number): number => layout[partition]?.leader ?? -1;
    for (const leader of new Set(partitions.map(leaderOf))) {
      if (this.#busyLeaders.has(leader)) continue;
      const led = partitions.filter((partition) => leaderOf(partition) === leader);
      // A broker fills its answer in the order asked, so no partition may always come last.
      const first = randomInt(led.length);
      const entries = this.#fetch(leader, id, [...led.slice(first), ...led.slice(0, first)]);
      const arrive = (): void => {
        this.#arrived.push({ leader, entries });
        this.#wake();
      };
      this.#busyLeaders.add(leader);
      entries.then(arrive, arrive);
    }
    for (;;) {
      const answer = this.#arrived.shift();
      if (answer) {
        this.#busyLeaders.delete(answer.leader);
        return answer.entries;
      }
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  async #offsetsAt(timestamp: bigint, partitions: number[]): Promise<bigint[]> {
    const { topic } = this;
    const byTopic = await this.client.listOffsets({
      topics: [topic],
      partitions: { [topic]: partitions },
      timestamp,
      isolationLevel,
    });
    return byTopic.get(topic) ?? [];
  }

  async #fetch(node: number, topicId: string, partitions: number[]): Promise<Fetched[]> {
    const wanted = partitions.map((partition) => ({
      partition,
      fetchOffset: this.#positions.get(partition) as bigint,
      partitionMaxBytes: FETCH_BYTES,
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
    }));
    const { responses } = await this.client.fetch({
      node,
      topics: [{ topicId, partitions: wanted }],
      maxBytes: FETCH_BYTES,
      maxWaitTime: FETCH_WAIT_MS,
      isolationLevel,
    });
    return responses
      .flatMap((response) => response.partitions)
      .flatMap(({ partitionIndex, records = [] }) =>
        records.flatMap((batch) => this.#advance(partitionIndex, batch)),
      );
  }

  #advance(partition: number, batch: RecordsBatch): Fetched[] {
    const position = this.#positions.get(partition) as bigint;
    const after = (delta: number): bigint => batch.firstOffset + BigInt(delta + 1);
    const end = after(batch.lastOffsetDelta);
    if (end <= position) return [];
    this.#positions.set(partition, end);
    const entries: Fetched[] = (batch.attributes & IS_CONTROL ? [] : batch.records)
      .map(({ offsetDelta, value }) => ({
        partition,
        nextOffset: after(offsetDelta),
        body: value?.toString(),
      }))
      // A batch comes whole, even when the position is in the middle of it.
      .filter(({ nextOffset }) => nextOffset > position);
    if (entries.at(-1)?.nextOffset !== end) entries.push({ partition, nextOffset: end, body: undefined });
    return entries;
  }
}
