import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { NewPost, Post } from "../../src/index.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { type Postgres, startPostgres } from "../../test/support/servers/postgres.js";
import type { Bench } from "./bench.js";
import { inParallel, readAll } from "./community.js";
import { type Dataset, DURABLE_POSTGRES, FIXED_ROUTING, postgresCopy } from "./datasets.js";
import { type Probed, startBaseline, startFanline } from "./processes.js";
import { type Cache, startCache } from "./stack.js";

const POLL_MS = 5;
const DRAIN_MS = 1_800_000;

export interface Deployment {
  server: Probed;
  worker: Probed;
  redis: Cache;
  /** Resolves once the worker has nothing left to do. */
  drained(): Promise<void>;
}

/** Polls at a short, even pace, because the wait is timed. */
async function drain(backlog: () => Promise<number>): Promise<void> {
  for (const deadline = Date.now() + DRAIN_MS; (await backlog()) > 0; await sleep(POLL_MS))
    assert.ok(Date.now() < deadline, "A worker did not finish");
}

export async function startDurablePostgres(bench: Bench): Promise<Postgres> {
  const postgres = await startPostgres(DURABLE_POSTGRES);
  bench.defer(() => postgres.kill());
  return postgres;
}

/** Fanline and the textbook design, each with a server, a worker and a Redis, over one Postgres. */
export class ScaledOut {
  private constructor(
    readonly fanline: Deployment,
    readonly textbook: Deployment,
    /** What another Fanline process needs to join. */
    readonly options: SettingOptions,
  ) {}

  /** The textbook keeps a list of each author's posts only with `profiles`, and so pays for them only then. */
  static async start(
    bench: Bench,
    dataset: Dataset,
    { profiles = false, routeByCost = true } = {},
  ): Promise<ScaledOut> {
    const { threshold } = dataset;
    const databaseUrl = await postgresCopy(bench, dataset);
    const [ours, theirs] = [await startCache(bench), await startCache(bench)];
    const options = { databaseUrl, redisUrl: ours.url, threshold, routeByCost, ...FIXED_ROUTING };
    const settings = {
      DATABASE_URL: databaseUrl,
      REDIS_URL: theirs.url,
      THRESHOLD: threshold,
      PROFILES: Number(profiles),
    };
    const [server, worker, textbookServer, textbookWorker] = await Promise.all([
      startFanline(bench, "serve", { ...options, worker: false }),
      startFanline(bench, "worker", options),
      startBaseline(bench, "textbook-server", settings),
      startBaseline(bench, "textbook-worker", settings),
    ]);
    const rig = new ScaledOut(
      { server, worker, redis: ours, drained: () => drain(async () => (await server.stats()).unsettled) },
      {
        server: textbookServer,
        worker: textbookWorker,
        redis: theirs,
        drained: () => drain(() => theirs.client.xlen("queue")),
      },
      options,
    );
    await rig.fanline.drained();
    return rig;
  }

  async readAll(readers: readonly string[]): Promise<void> {
    await Promise.all([readAll(this.fanline.server, readers), readAll(this.textbook.server, readers)]);
  }

  /** Stores posts, and queues them for Fanline's worker. */
  store(posts: Iterable<NewPost>): Promise<Post[]> {
    return inParallel(posts, (post) => this.fanline.server.post(post));
  }

  async queueForTextbook(posts: readonly Post[]): Promise<void> {
    await inParallel(posts, (post) => this.textbook.server.send("/stored-posts", post));
  }

  /** Resolves once both sides have delivered the posts. */
  async publish(posts: Iterable<NewPost>): Promise<Post[]> {
    const stored = await this.store(posts);
    await this.queueForTextbook(stored);
    await this.textbook.drained();
    await this.fanline.drained();
    return stored;
  }
}
