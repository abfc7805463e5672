// Each community is imported once. A benchmark gets a copy, and may do as it likes with it.
import { hash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { cp, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import pLimit from "p-limit";
import type { TransferRecord } from "../../src/model/records.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { Workload } from "../../src/workload/workload.js";
import { type Postgres, startPostgres } from "../../test/support/servers/postgres.js";
import { handOver, tempFolder, unprivileged } from "../../test/support/servers/process.js";
import type { Bench } from "./bench.js";
import { historyOf } from "./community.js";
import { importInto } from "./product.js";
import { copyDatabase, filledDatabase, startCache } from "./stack.js";

export const DURABLE_POSTGRES = {
  settings: { max_connections: 300, fsync: "on", shared_buffers: "1GB", max_wal_size: "4GB" },
};

const ACTIVE_POSTS_EACH = 5;

export interface Dataset {
  /** Datasets of one name are the same. It must suit a database. */
  name: string;
  workload: Workload;
  oldPosts: number;
  threshold: number;
  more?(): Iterable<TransferRecord>;
  /** Records that are slow to store. Each list is one transaction, which Postgres will not leave idle for long. */
  heavy?(): TransferRecord[][];
}

export function mainDataset({ workload, size }: Bench): Dataset {
  return { name: "main", workload, oldPosts: size.oldPosts, threshold: size.threshold };
}

/** The same kind of community, with fewer accounts. Its threshold shrinks with it. */
export function resized(
  { workload, size }: Bench,
  name: string,
  accounts: number,
  oldPosts: number,
): Dataset {
  const threshold = Math.round((size.threshold * accounts) / size.accounts);
  return { name, workload: new Workload({ ...workload.options, accounts }), oldPosts, threshold };
}

/** Small enough that everyone can read. */
export function activeDataset(bench: Bench): Dataset {
  const { activeAccounts } = bench.size;
  return resized(bench, "active", activeAccounts, activeAccounts * ACTIVE_POSTS_EACH);
}

let shelf: string | undefined;
let postgres: Promise<Postgres> | undefined;
let copies = 0;
const oneAtATime = pLimit(1);

/** Has the imported communities outlive the run, and uses those that an earlier run left. */
export function keepDatasetsIn(folder: string): void {
  shelf = resolve(folder);
}

function shelved(name: string): string {
  shelf ??= tempFolder("datasets", unprivileged);
  mkdirSync(shelf, { recursive: true });
  return join(shelf, name);
}

/** It differs if the data would, and suits both a folder and a database. */
function storedName({ graphFile }: Bench, { name, workload, oldPosts }: Dataset): string {
  return `${name}_${hash("sha1", JSON.stringify([graphFile, workload.options, oldPosts])).slice(0, 12)}`;
}

async function fill({ report }: Bench, options: SettingOptions, dataset: Dataset): Promise<void> {
  const { name, workload, oldPosts, more, heavy } = dataset;
  const startMs = performance.now();
  await importInto(
    options,
    workload.follows(),
    historyOf(workload, oldPosts),
    more?.() ?? [],
    ...(heavy?.() ?? []),
  );
  report.note(`imported the community "${name}" in ${Math.round((performance.now() - startMs) / 1_000)} s`);
}

export function sharedPostgres(): Promise<Postgres> {
  const folder = shelved("postgres");
  mkdirSync(folder, { recursive: true });
  handOver(folder, unprivileged);
  postgres ??= startPostgres({ ...DURABLE_POSTGRES, folder });
  return postgres;
}

export async function stopSharedPostgres(): Promise<void> {
  await (await postgres)?.stop();
}

export function scratchFolder(bench: Bench): string {
  const folder = tempFolder("bench");
  bench.defer(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

// An original gets its name only when it is whole, so a run that is cut short leaves nothing to be mistaken for one.

/** Gives a data folder. */
export async function embeddedCopy(bench: Bench, dataset = mainDataset(bench)): Promise<string> {
  const original = shelved(storedName(bench, dataset));
  await oneAtATime(async () => {
    if (existsSync(original)) return;
    const dataDir = `${original}_unfinished`;
    await rm(dataDir, { recursive: true, force: true });
    await fill(bench, { dataDir }, dataset);
    await rename(dataDir, original);
  });
  const copy = scratchFolder(bench);
  await cp(original, copy, { recursive: true });
  return copy;
}

/** Gives a database's URL. With no dataset, the database is empty. */
export async function postgresCopy(bench: Bench, dataset?: Dataset): Promise<string> {
  const server = await sharedPostgres();
  const original = dataset ? storedName(bench, dataset) : "template1";
  await oneAtATime(async () => {
    const found = await server.query("select from pg_database where datname = $1", [original]);
    if (!dataset || found.length > 0) return;
    await filledDatabase(server, "unfinished", (databaseUrl) => fill(bench, { databaseUrl }, dataset));
    await server.query(`alter database unfinished rename to ${original}`);
  });
  const name = `copy${++copies}`;
  bench.defer(() => server.query(`drop database if exists ${name} with (force)`));
  return copyDatabase(server, original, name);
}

/** No post is left pulled because a benchmark pushes hard, as none is in the baselines. */
export const FIXED_ROUTING = { prolificRate: 1_000_000_000, lagObjective: "1h" } satisfies SettingOptions;

export interface Site {
  options: SettingOptions;
  /** Drops the inboxes that would outlive a process. */
  forget(): Promise<unknown>;
}

export interface Backend {
  name: string;
  /** With no dataset, the database is empty. */
  open(bench: Bench, dataset?: Dataset): Promise<Site>;
}

export const BACKENDS: Backend[] = [
  {
    name: "embedded",
    async open(bench, dataset) {
      const dataDir = dataset ? await embeddedCopy(bench, dataset) : scratchFolder(bench);
      const { threshold } = dataset ?? bench.size;
      return { options: { dataDir, threshold, ...FIXED_ROUTING }, forget: async () => {} };
    },
  },
  {
    name: "Postgres",
    async open(bench, dataset) {
      const databaseUrl = await postgresCopy(bench, dataset);
      const { url: redisUrl, flush } = await startCache(bench);
      const { threshold } = dataset ?? bench.size;
      return { options: { databaseUrl, redisUrl, threshold, ...FIXED_ROUTING }, forget: flush };
    },
  },
];

/** Runs `work` on each backend in turn. What it started for one is stopped before the next begins. */
export async function onEachBackend(
  bench: Bench,
  work: (bench: Bench, backend: Backend) => Promise<void>,
): Promise<void> {
  for (const backend of BACKENDS) {
    if (bench.backend && bench.backend !== backend.name) continue;
    const cleanUps: (() => unknown)[] = [];
    try {
      await work({ ...bench, defer: (step) => cleanUps.push(step) }, backend);
    } finally {
      for (const cleanUp of cleanUps.reverse()) await cleanUp();
    }
  }
}
