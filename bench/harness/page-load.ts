import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Bench } from "./bench.js";
import { inParallel, readersOf } from "./community.js";
import { encodeGet, load } from "./load.js";
import { type CpuUser, meter, thisProcess } from "./meter.js";
import { ADMIN_KEY, type Probed, timelinePath } from "./processes.js";
import type { Sample } from "./rounds.js";

const PROFILE_MS = 3_000;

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
  return () =>
    meter({ server, ...others, client: thisProcess }, () => load(server.port, requests, size.roundMs));
}

/** Under a load of its own, since profiling slows the server. */
export async function profileIfWanted(bench: Bench, name: string, server: Probed): Promise<void> {
  if (!bench.profileDir) return;
  await server.ask("startProfile");
  await load(server.port, keyRequests(bench), PROFILE_MS);
  const file = join(bench.profileDir, `${name}.cpuprofile`);
  await mkdir(bench.profileDir, { recursive: true });
  await writeFile(file, JSON.stringify(await server.ask("stopProfile")));
  bench.report.note(`wrote ${file}`);
}
