import { createClient } from "../../../src/client/index.js";
import type { Cpu, Part } from "../../../src/plan/costs.js";
import { FIXED_ROUTING } from "../../../src/simulate/candidates.js";
import { sum } from "../../../src/simulate/statistics.js";
import type { Action, Workload } from "../../../src/workload/workload.js";
import type { Postgres } from "../../../test/support/servers/postgres.js";
import type { Bench } from "../../harness/bench.js";
import { everyone, importCommunity, inParallel } from "../../harness/community.js";
import { type CpuUser, meter } from "../../harness/meter.js";
import { ADMIN_KEY } from "../../harness/processes.js";
import { filledDatabase, postgresCpu, queryIn, type Stack, startStack } from "../../harness/stack.js";

const OLD_POSTS_EACH = 15;
/** The ids that a rebuild fills an inbox with, for a default page and for the longest. */
export const FILLS = { short: 128, long: 400, longPage: 200 };
export const READS_PER_POST = { measured: 3, checked: 5 };

export interface Rig extends Stack {
  workload: Workload;
  url: string;
  users: Record<Part, CpuUser>;
  follows: number;
}

export async function startRig(
  bench: Bench,
  postgres: Postgres,
  workload: Workload,
  more = {},
): Promise<Rig> {
  const { accounts } = workload.options;
  const url = await filledDatabase(postgres, `of_${accounts}`, (databaseUrl) =>
    importCommunity({ databaseUrl }, workload, accounts * OLD_POSTS_EACH),
  );
  const stack = await startStack(bench, { ...FIXED_ROUTING, ...more, databaseUrl: url });
  const { server, worker, redis } = stack;
  const follows = sum([...workload.followerCounts()]) / accounts;
  return {
    ...stack,
    workload,
    url,
    follows,
    users: { server, worker, redis, postgres: postgresCpu(postgres) },
  };
}

export async function cpuOf(users: Partial<Rig["users"]>, work: () => Promise<number>): Promise<Cpu> {
  const { details = {} } = await meter(users, work);
  return Object.fromEntries(Object.keys(users).map((part) => [part, details[` µs ${part}`]]));
}

/** What `more` costs beyond `less`, for each of `count` things. Noise can make that negative, which is taken as none. */
export function excess(more: Cpu, less: Cpu, count = 1): Cpu {
  const parts = Object.keys(more) as Part[];
  return Object.fromEntries(
    parts.map((part) => [part, Math.max(0, (more[part] ?? 0) - (less[part] ?? 0)) / count]),
  );
}

export function postsBy({ workload }: Rig, authors: readonly string[]): Action[] {
  const texts = [...workload.posts(authors.length)];
  return authors.map((author, at) => ({ kind: "post", post: { author, text: texts[at]?.text as string } }));
}

/** By accounts that nobody follows. */
export function lonePosts(rig: Rig): Action[] {
  return postsBy(
    rig,
    everyone(rig.workload).map((name) => `lone-${name}`),
  );
}

export function mixed(posts: readonly Action[], readers: readonly string[], readsPerPost: number): Action[] {
  const read = (at: number): Action => ({
    kind: "timeline",
    account: readers[at % readers.length] as string,
  });
  return posts.flatMap((post, at) => [
    post,
    ...Array.from({ length: readsPerPost }, (_, more) => read(at * readsPerPost + more)),
  ]);
}

export function repeated<Item>(times: number, items: readonly Item[]): Item[] {
  return Array.from({ length: times }, () => items).flat();
}

export async function tableBytes({ url }: Rig, ...tables: string[]): Promise<number> {
  const sizes = tables.map((table) => `pg_total_relation_size('fanline.${table}')`);
  const [row] = await queryIn<{ bytes: string }>(url, `select ${sizes.join(" + ")} as bytes`);
  return Number(row?.bytes);
}

export function readLongPages({ server }: Rig, readers: readonly string[]): Promise<unknown> {
  const client = createClient({ url: `http://127.0.0.1:${server.port}`, token: ADMIN_KEY });
  return inParallel(
    readers,
    async (reader) => void (await client.timeline(reader, { limit: FILLS.longPage })),
  );
}
