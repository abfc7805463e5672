import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Engine } from "../engine/engine.js";
import { batch } from "../engine/features/batch.js";
import { timeline } from "../engine/features/timelines/timeline.js";
import { methodsOf } from "../library/methods.js";
import { FanlineError } from "../model/errors.js";
import { APPLICATION } from "../model/principal.js";
import type { Candidate } from "./candidates.js";
import type { Round } from "./community.js";
import { mean, percentile } from "./statistics.js";

const SETTLE_MS = 600_000;

export interface Result extends Candidate {
  /** Inboxes written. */
  writesPerPost: number;
  readMicros: { p50: number; p99: number };
  /** From when a step's posts are stored until their fan-out has settled. */
  lagMs: { p50: number; p99: number };
  /** All that the engine holds on the heap: inboxes, indexes, follower lists and posts. */
  memoryBytes: number;
  cpuMicrosPerRequest: number;
  cpuMicrosByRound: number[];
}

async function heldBytes(): Promise<number> {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  // The second collection waits for the buffers that the first one freed.
  for (let pass = 0; pass < 2; pass++) {
    await setImmediate();
    collect();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** One candidate's engine, and what has been measured on it. */
export class Trial {
  private readonly readMicros: number[] = [];
  private readonly lagMs: number[] = [];
  private readonly cpuMicros: number[] = [];
  private posts = 0;

  constructor(
    private readonly candidate: Candidate,
    private engine: Engine | undefined,
    private readonly signal?: AbortSignal,
  ) {}

  /** A digest of these readers' first pages, less the ids and times, which differ from one database to the next. */
  async read(readers: readonly string[]): Promise<string> {
    const digest = createHash("sha256");
    for (const reader of readers) {
      const { items } = await methodsOf(this.running, APPLICATION).timeline(reader);
      digest.update(JSON.stringify(items.map(({ author, text }) => [author, text])));
      await setImmediate();
    }
    return digest.digest("hex");
  }

  async play(steps: readonly Round[]): Promise<void> {
    const before = process.cpuUsage();
    let requests = 0;
    for (const { posts, readers } of steps) {
      if (posts.length > 0) {
        await this.running.call(batch, APPLICATION, {
          writes: posts.map((post) => ({ op: "post" as const, ...post })),
        });
        this.lagMs.push(await this.settle());
      }
      for (const reader of readers) {
        const startMs = performance.now();
        await this.running.call(timeline, APPLICATION, { account: reader });
        this.readMicros.push((performance.now() - startMs) * 1_000);
      }
      this.posts += posts.length;
      requests += posts.length + readers.length;
    }
    const { user, system } = process.cpuUsage(before);
    this.cpuMicros.push((user + system) / requests);
  }

  forgetTimings(): void {
    for (const timings of [this.readMicros, this.lagMs, this.cpuMicros]) timings.length = 0;
  }

  /** Closes the engine, and takes its memory to be what that frees. */
  async finish(): Promise<Result> {
    const { inboxWrites } = await this.running.stats();
    const withEngine = await heldBytes();
    await this.close();
    const spread = (values: number[]): Result["lagMs"] => ({
      p50: percentile(values, 0.5),
      p99: percentile(values, 0.99),
    });
    return {
      ...this.candidate,
      memoryBytes: Math.max(0, withEngine - (await heldBytes())),
      writesPerPost: inboxWrites / this.posts,
      readMicros: spread(this.readMicros),
      lagMs: spread(this.lagMs),
      cpuMicrosPerRequest: mean(this.cpuMicros),
      cpuMicrosByRound: this.cpuMicros,
    };
  }

  async close(): Promise<void> {
    await this.engine?.close();
    this.engine = undefined;
  }

  private get running(): Engine {
    this.signal?.throwIfAborted();
    return this.engine as Engine;
  }

  private async settle(): Promise<number> {
    const startMs = performance.now();
    while ((await this.running.stats()).unsettled > 0) {
      if (performance.now() - startMs > SETTLE_MS)
        throw new FanlineError("unavailable", `Fan-out did not settle under ${this.candidate.name}`);
      await setImmediate();
    }
    return performance.now() - startMs;
  }
}
