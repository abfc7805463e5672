import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Bench } from "./bench.js";
import { inParallel, readersOf } from "./community.js";
import { encodeGet, load, loadAtRate } from "./load.js";
import { type CpuUser, meter, thisProcess } from "./meter.js";
import { ADMIN_KEY, type Probed, timelinePath } from "./processes.js";
import type { Sample } from "./rounds.js";

const PROFILE_MS = 3_000;
const POST_GAP_MS = 50;

/** A first page for each reader. */
export function keyRequests(bench: Bench): Buffer[] {
  return readersOf(bench).map((reader) => encodeGet(timelinePath(reader), ADMIN_KEY));
}

/** The same, each with its reader's own token. */
export function tokenRequests(bench: Bench, server: Probed): Promise<Buffer[]> {
  return inParallel(readersOf(bench), async (account) => {
    const { token } = await server.send<{ token: string }>("/v1/tokens", { account });
    return encodeGet(timelinePath(account), token);
  });
}

/** One side of a comparison of pages a second. */
export function pageRate(
  { size }: Bench,
  server: Probed,
  requests: readonly Buffer[],
  others: Record<string, CpuUser> = {},
): () => Promise<Sample> {
  // Each round goes on where the last stopped, so that a slow side does not meet only the first few readers.
  let sent = 0;
  return () =>
    meter({ server, ...others, client: thisProcess }, async () => {
      const count = await load(server.port, requests, size.roundMs, sent);
      sent += count;
      return count;
    });
}

/** One side of a comparison of the 99th percentile of latency, at a fixed arrival rate. */
export function tailLatency(
  { size }: Bench,
  server: Probed,
  requests: readonly Buffer[],
  perSecond: number,
): () => Promise<Sample> {
  return async () => {
    const sortedMs = await loadAtRate(server.port, requests, perSecond, 2 * size.roundMs);
    const at = (share: number): number => sortedMs[Math.ceil(share * sortedMs.length) - 1] as number;
    return { value: at(0.99), details: { " ms p50": at(0.5), " ms at worst": at(1) } };
  };
}

/** The same side, while the application posts at a steady pace, so that no page stays as it was. */
export function whilePosting(
  side: () => Promise<Sample>,
  post: () => Promise<unknown>,
): () => Promise<Sample> {
  return async () => {
    let running = true;
    async function keepPosting(): Promise<void> {
      while (running) await Promise.all([post(), sleep(POST_GAP_MS)]);
    }
    const [sample] = await Promise.all([
      side().finally(() => {
        running = false;
      }),
      keepPosting(),
    ]);
    return sample;
  };
}

/** Under a load of its own, since profiling slows the server. */
export async function profileIfWanted(
  bench: Bench,
  name: string,
  server: Probed,
  requests = keyRequests(bench),
): Promise<void> {
  if (!bench.profileDir) return;
  await server.ask("startProfile");
  await load(server.port, requests, PROFILE_MS);
  const file = join(bench.profileDir, `${name}.cpuprofile`);
  await mkdir(bench.profileDir, { recursive: true });
  await writeFile(file, JSON.stringify(await server.ask("stopProfile")));
  bench.report.note(`wrote ${file}`);
}
