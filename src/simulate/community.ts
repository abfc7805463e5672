import type { Engine } from "../engine/engine.js";
import { FanlineError } from "../model/errors.js";
import { APPLICATION } from "../model/principal.js";
import type { TransferRecord } from "../model/records.js";
import { importFile } from "../transfer/import.js";
import type { ImportOptions } from "../transfer/options.js";
import type { ImportSource } from "../transfer/source.js";
import { powerLaw, type Random, seeded } from "../workload/random.js";
import { SHAPES } from "../workload/shapes.js";
import { postText } from "../workload/text.js";
import { type GeneratedPost, Workload } from "../workload/workload.js";
import type { SimulationOptions } from "./options.js";

const RECORDS_PER_COMMIT = 10_000;
const OLD_POSTS_EACH = 2;
const MOST_OLD_POSTS = 200_000;
const REQUESTS_PER_STEP = 100;
const STREAMS = { readers: 1, history: 2, traffic: 3 };

/** Posts that arrive together, and the reads that come before the next do. */
export interface Round {
  posts: GeneratedPost[];
  readers: string[];
}

export interface OwnGraph {
  source: ImportSource;
  options: ImportOptions;
}

async function importAll(
  engine: Engine,
  records: Iterable<TransferRecord>,
  signal?: AbortSignal,
): Promise<void> {
  const chunk: TransferRecord[] = [];
  for (const record of records) {
    signal?.throwIfAborted();
    if (chunk.push(record) === RECORDS_PER_COMMIT) await engine.importRecords(APPLICATION, chunk.splice(0));
  }
  await engine.importRecords(APPLICATION, chunk);
}

/** Who follows whom is given; who posts and reads is drawn, the same way for a generated graph and for a file. */
export class Community {
  /** Most followed first, as are `followers`. */
  private readonly names: string[];
  readonly followers: number[];
  readonly readers: string[];

  private constructor(
    counts: Map<string, number>,
    following: string[],
    private readonly options: SimulationOptions,
  ) {
    const ranked = [...counts].sort(([, a], [, b]) => b - a);
    this.names = ranked.map(([name]) => name);
    this.followers = ranked.map(([, count]) => count);
    const random = seeded(options.seed, STREAMS.readers);
    this.readers = following
      .map((name) => ({ name, lot: random() }))
      .sort((a, b) => a.lot - b.lot)
      .slice(0, Math.ceil(counts.size * options.activeShare))
      .map(({ name }) => name);
  }

  /** Fills an empty database with the graph and some old posts. */
  static async load(
    engine: Engine,
    options: SimulationOptions,
    own: OwnGraph | undefined,
    signal?: AbortSignal,
  ): Promise<Community> {
    const { seed, shape, accounts, follows } = options;
    const generated = new Workload({ seed, shape: SHAPES[shape], accounts, followsEach: follows });
    if (own) await importFile(engine, "follows", own.source, { ...own.options, signal });
    else await importAll(engine, generated.follows(), signal);

    // Counted from what was stored, so that repeated rows count once.
    const counts = new Map<string, number>();
    const following = new Set<string>();
    for await (const records of engine.exportRecords(APPLICATION)) {
      for (const record of records) {
        if (record.kind !== "follow") continue;
        const [follower, followee] = [String(record.follower), String(record.followee)];
        following.add(follower);
        counts.set(follower, counts.get(follower) ?? 0);
        counts.set(followee, (counts.get(followee) ?? 0) + 1);
      }
    }
    if (counts.size === 0) throw new FanlineError("invalid_input", "The file holds no follows");
    const community = new Community(counts, [...following], options);
    await importAll(engine, community.history(), signal);
    return community;
  }

  /** The same round gives the same requests. */
  traffic(round: number): Round[] {
    const { seed, shape, requests, readsPerPost } = this.options;
    const random = seeded(seed, STREAMS.traffic, round);
    const reader = (): string =>
      this.readers[powerLaw(random, this.readers.length, SHAPES[shape].readingSkew)] as string;
    const postsAmong = (count: number): number => Math.floor(count / (1 + readsPerPost));
    const steps: Round[] = [];
    for (let start = 0; start < requests; start += REQUESTS_PER_STEP) {
      const end = Math.min(requests, start + REQUESTS_PER_STEP);
      const posts = postsAmong(end) - postsAmong(start);
      steps.push({
        posts: Array.from({ length: posts }, () => this.post(random)),
        readers: Array.from({ length: end - start - posts }, reader),
      });
    }
    return steps;
  }

  private *history(): Generator<TransferRecord> {
    const random = seeded(this.options.seed, STREAMS.history);
    const nowMs = Date.now();
    for (let left = Math.min(MOST_OLD_POSTS, OLD_POSTS_EACH * this.names.length); left > 0; left--)
      yield { kind: "post", ...this.post(random), createdAt: new Date(nowMs - left * 1_000).toISOString() };
  }

  private post(random: Random): GeneratedPost {
    const rank = powerLaw(random, this.names.length, SHAPES[this.options.shape].postingSkew);
    return { author: this.names[rank] as string, text: postText(random) };
  }
}
