import assert from "node:assert/strict";
import { waitUntil } from "../../test/support/servers/process.js";
import type { Bench } from "../harness/bench.js";
import { assertSamePages, inParallel, type Readable, readersOf, warmEmbedded } from "../harness/community.js";
import { embeddedCopy, FIXED_ROUTING } from "../harness/datasets.js";
import { encodeGet, load } from "../harness/load.js";
import { meter, thisProcess } from "../harness/meter.js";
import { ADMIN_KEY, type Probed, startFanline, timelinePath } from "../harness/processes.js";
import { alternate, type Sample } from "../harness/rounds.js";

const WARM_WITHIN_MS = 600_000;

const rankedPath = (reader: string): string => `${timelinePath(reader)}?order=ranked`;

function ranked(server: Probed): Readable {
  return { timeline: (reader) => server.get(rankedPath(reader)) };
}

/** The probe sees only a parent, and this covers its children too. */
async function metric({ port }: Probed, name: string): Promise<number> {
  const headers = { authorization: `Bearer ${ADMIN_KEY}` };
  const text = await (await fetch(`http://127.0.0.1:${port}/metrics`, { headers })).text();
  return Number(new RegExp(`^fanline_${name} (.*)`, "m").exec(text)?.[1]);
}

function pageRate({ size }: Bench, server: Probed, requests: readonly Buffer[]): () => Promise<Sample> {
  const cpu = { cpuMicros: async () => 1e6 * (await metric(server, "process_cpu_seconds_total")) };
  let sent = 0;
  return () =>
    meter({ server: cpu, client: thisProcess }, async () => {
      const count = await load(server.port, requests, size.roundMs, sent);
      sent += count;
      return count;
    });
}

/** Warm ranked pages from a server of two processes, against a server of one on the same database. */
export async function processes(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const readers = readersOf(bench);
  const options = { dataDir: await embeddedCopy(bench), threshold: size.threshold, ...FIXED_ROUTING };
  const one = await startFanline(bench, "serve", { ...options, processes: 1 });
  const two = await startFanline(bench, "serve", { ...options, processes: 2 });
  const withKey = readers.map((reader) => encodeGet(rankedPath(reader), ADMIN_KEY));
  const withTokens = await inParallel(readers, async (account) => {
    const { token } = await one.send<{ token: string }>("/v1/tokens", { account });
    return encodeGet(rankedPath(account), token);
  });

  // Each process has inboxes of its own, and a client cannot choose which one it reaches.
  const rebuilds = (): Promise<number[]> =>
    Promise.all([one, two].map((each) => metric(each, "inbox_rebuilds_total")));
  const warm = pageRate(bench, two, withKey);
  const isWarm = async (): Promise<boolean> =>
    (await metric(two, "inbox_rebuilds_total")) >= 2 * readers.length;
  await waitUntil("both processes to have every inbox", () => warm().then(isWarm), WARM_WITHIN_MS);
  await warmEmbedded(bench, one);
  await assertSamePages(ranked(two), ranked(one), readers);

  const before = await rebuilds();
  const sides = await alternate(size.rounds, {
    "1, admin key": pageRate(bench, one, withKey),
    "2, admin key": pageRate(bench, two, withKey),
    "1, tokens": pageRate(bench, one, withTokens),
    "2, tokens": pageRate(bench, two, withTokens),
  });
  assert.deepEqual(await rebuilds(), before, "Some warm reads were rebuilds");
  report.measured("pages/s", sides);
  for (const caller of ["admin key", "tokens"] as const)
    report.ratio(`ranked pages, ${caller}: 2 processes / 1`, sides[`2, ${caller}`], sides[`1, ${caller}`], {
      atLeast: 1.4,
    });
}
