// Each community is imported once a run. A benchmark gets a copy, and may do as it likes with it.
import { cp, rm } from "node:fs/promises";
import type { TransferRecord } from "../../src/model/records.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { Workload } from "../../src/workload/workload.js";
import { type Postgres, startPostgres } from "../../test/support/servers/postgres.js";
import { tempFolder } from "../../test/support/servers/process.js";
import type { Bench } from "./bench.js";
import { historyOf } from "./community.js";
import { importInto } from "./product.js";
import { copyDatabase, filledDatabase, startCache } from "./stack.js";

export const DURABLE_POSTGRES = {
  settings: { max_connections: 200, fsync: "on", shared_buffers: "1GB", max_wal_size: "4GB" },
};

const ACTIVE_POSTS_EACH = 5;

export interface Dataset {
  /** Datasets of one name are the same. It must suit a database. */
  name: string;
  workload: Workload;
  oldPosts: number;
  threshold: number;
  more?(): Iterable<TransferRecord>;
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

const originals = new Map<string, Promise<string>>();
let postgres: Promise<Postgres> | undefined;
let copies = 0;

function original(key: string, make: () => Promise<string>): Promise<string> {
  if (!originals.has(key)) originals.set(key, make());
  return originals.get(key) as Promise<string>;
}

function fill(options: SettingOptions, { workload, oldPosts, more }: Dataset): Promise<void> {
  return importInto(options, workload.follows(), historyOf(workload, oldPosts), more?.() ?? []);
}

export function sharedPostgres(): Promise<Postgres> {
  postgres ??= startPostgres(DURABLE_POSTGRES);
  return postgres;
}

export async function stopSharedPostgres(): Promise<void> {
  await (await postgres)?.kill();
}

export function scratchFolder(bench: Bench): string {
  const folder = tempFolder("bench");
  bench.defer(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives a data folder. */
export async function embeddedCopy(bench: Bench, dataset = mainDataset(bench)): Promise<string> {
  const source = await original(`embedded ${dataset.name}`, async () => {
    const dataDir = tempFolder("bench");
    await fill({ dataDir }, dataset);
    return dataDir;
  });
  const copy = scratchFolder(bench);
  await cp(source, copy, { recursive: true });
  return copy;
}

/** Gives a database's URL. With no dataset, the database is empty. */
export async function postgresCopy(bench: Bench, dataset?: Dataset): Promise<string> {
  const server = await sharedPostgres();
  if (dataset) {
    await original(`postgres ${dataset.name}`, () =>
      filledDatabase(server, dataset.name, (databaseUrl) => fill({ databaseUrl }, dataset)),
    );
  }
  const name = `copy${++copies}`;
  bench.defer(() => server.query(`drop database if exists ${name} with (force)`));
  return copyDatabase(server, dataset?.name ?? "template1", name);
}

/** Posts are routed by the threshold alone, as in the baselines, however hard a benchmark pushes. */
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
