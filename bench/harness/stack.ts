import { readFileSync } from "node:fs";
import { Redis } from "ioredis";
import pg from "pg";
import type { NewPost, Post } from "../../src/index.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import type { Action } from "../../src/workload/workload.js";
import type { Postgres } from "../../test/support/servers/postgres.js";
import { startRedis } from "../../test/support/servers/redis.js";
import type { Bench } from "./bench.js";
import { inParallel, settled } from "./community.js";
import type { CpuUser } from "./meter.js";
import { type Probed, startFanline } from "./processes.js";

const TICK_MICROS = 10_000;

/** The postmaster and its children, living and ended. It reads /proc, and so needs Linux. */
export function postgresCpu({ pid }: Postgres): CpuUser {
  const ticksOf = (process: string): number => {
    try {
      const fields = readFileSync(`/proc/${process}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
      return fields.slice(11, 15).reduce((total, ticks) => total + Number(ticks), 0);
    } catch {
      // It has just ended, and its time is now the postmaster's, which is read last.
      return 0;
    }
  };
  return {
    cpuMicros() {
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
      return [...children, String(pid)].reduce((total, process) => total + ticksOf(process), 0) * TICK_MICROS;
    },
  };
}

export async function postBatch(server: Probed, posts: readonly NewPost[]): Promise<Post[]> {
  const writes = posts.map((post) => ({ op: "post", ...post }));
  const { results } = await server.send<{ results: { post: Post }[] }>("/v1/batch", writes);
  return results.map(({ post }) => post);
}

/** Sends posts and timeline reads, one to a request, and resolves to their number once fan-out has settled. */
export async function play(server: Probed, actions: readonly Action[]): Promise<number> {
  await inParallel(actions, async (action) => {
    await (action.kind === "post" ? server.post(action.post) : server.timeline(action.account));
  });
  await settled(server);
  return actions.length;
}

/** A Redis with default settings. */
export interface Cache extends CpuUser {
  url: string;
  client: Redis;
  /** Less what connections hold, which does not grow with the readers. */
  usedBytes(): Promise<number>;
  flush(): Promise<unknown>;
}

export async function startCache(bench: Bench): Promise<Cache> {
  const server = await startRedis();
  bench.defer(() => server.stop());
  const client = new Redis(server.url);
  bench.defer(() => client.disconnect());
  const info = async (field: string): Promise<number> =>
    Number(new RegExp(`^${field}:(.*)`, "m").exec(await client.info("cpu", "memory"))?.[1]);
  return {
    url: server.url,
    client,
    cpuMicros: async () => ((await info("used_cpu_user")) + (await info("used_cpu_sys"))) * 1e6,
    usedBytes: async () => (await info("used_memory")) - (await info("mem_clients_normal")),
    flush: () => client.flushall("SYNC"),
  };
}

export interface Stack {
  server: Probed;
  worker: Probed;
  redis: Cache;
  /** What another process needs to join. */
  options: SettingOptions;
  stop(): Promise<unknown>;
}

/** A server, a worker and an empty Redis, on a database that is ready. */
export async function startStack(bench: Bench, given: SettingOptions): Promise<Stack> {
  const redis = await startCache(bench);
  const options = { ...given, redisUrl: redis.url };
  const server = await startFanline(bench, "serve", { ...options, worker: false });
  const worker = await startFanline(bench, "worker", options);
  await play(server, []);
  return {
    server,
    worker,
    redis,
    options,
    stop: () => Promise.all([server.process.stop(), worker.process.stop()]),
  };
}

export async function copyDatabase(postgres: Postgres, from: string, database: string): Promise<string> {
  await postgres.query(`drop database if exists ${database}`);
  await postgres.query(`create database ${database} template ${from} strategy file_copy`);
  return postgres.urlWith({ database });
}

/** A database that `fill` has filled, with its statistics gathered. */
export async function filledDatabase(
  postgres: Postgres,
  name: string,
  fill: (databaseUrl: string) => Promise<void>,
): Promise<string> {
  const url = await copyDatabase(postgres, "template1", name);
  await fill(url);
  await queryIn(url, "vacuum analyze");
  return url;
}

export async function queryIn<Row extends object>(url: string, sql: string): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  return client
    .query(sql)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}
