import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { accountName } from "../../src/workload/workload.js";
import type { Bench } from "../harness/bench.js";
import { settled } from "../harness/community.js";
import { type Backend, onEachBackend } from "../harness/datasets.js";
import { encodeGet, load } from "../harness/load.js";
import { ADMIN_KEY, type Probed, startFanline, timelinePath } from "../harness/processes.js";
import { built } from "../harness/product.js";
import { median, type Series } from "../harness/rounds.js";
import type { Round, Tally } from "../servers/hammer.js";
import { attacks } from "./worst-token/attacks.js";
import { addHistory, awkwardDataset } from "./worst-token/fixture.js";

/** An account starts each attack owing nothing, so these seconds are the worst: it is slowed more from then on. */
const ATTACK_MS = 2_000;
/** Opening thousands of connections takes a while. */
const MS_PER_CONNECTION = 2;
const RECOVERY_MS = 150;
const READERS = 20;
const READ_EVERY_MS = 5;
const SLOWDOWN = 2;
const CACHE_MB = 256;
/** From docs/sizing.md: what a process holds beside its caches, and what one account's calls add. */
const BOUND_MB = CACHE_MB + 500 + 500;

/** Resident, less the mapped files that the kernel takes back. It needs Linux. */
function residentMb({ process: { pid } }: Probed): number {
  return Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

async function tokenFor(server: Probed, account: string): Promise<string> {
  return (await server.send<{ token: string }>("/v1/tokens", { account, scope: "write" })).token;
}

/** Ordinary readers ask at a steady pace, whether or not they have been answered. Any refusal fails the run. */
async function pageTimes(server: Probed, tokens: string[], durationMs: number): Promise<number[]> {
  const pages: Promise<number>[] = [];
  for (const endMs = performance.now() + durationMs; performance.now() < endMs; await sleep(READ_EVERY_MS)) {
    const [reader, startMs] = [pages.length % READERS, performance.now()];
    const page = server
      .get(timelinePath(accountName(reader)), tokens[reader])
      .then(() => performance.now() - startMs);
    // A failure is met below.
    page.catch(() => {});
    pages.push(page);
  }
  return (await Promise.all(pages)).sort((a, b) => a - b);
}

async function onBackend(bench: Bench, backend: Backend): Promise<void> {
  const { report } = bench;
  const { options } = await backend.open(bench, awkwardDataset(bench));
  const server = await startFanline(bench, "serve", { ...options, cacheMemory: `${CACHE_MB}MB` });
  const landmarks = await addHistory(bench, server);
  const tokens = await Promise.all(
    Array.from({ length: READERS }, (_, at) => tokenFor(server, accountName(at))),
  );
  const hammer = fork(built("bench-servers/hammer.js"), { execArgv: [] });
  bench.defer(() => hammer.kill());
  let peakMb = 0;
  const sampler = setInterval(() => {
    peakMb = Math.max(peakMb, residentMb(server));
  }, 50);
  bench.defer(() => clearInterval(sampler));

  // At the readers' pace it would take a minute for the server's code to be fully compiled.
  const warming = tokens.map((_, at) => encodeGet(timelinePath(accountName(at)), ADMIN_KEY));
  await load(server.port, warming, ATTACK_MS);
  await pageTimes(server, tokens, 2 * ATTACK_MS);
  const quiet = async (): Promise<number> => median(await pageTimes(server, tokens, ATTACK_MS));
  const quietTimesMs = [await quiet()];
  report.note(`${backend.name}: left alone, it holds ${Math.round(peakMb)} MB`);
  const worst = { name: "", medianMs: 0, peakMb };
  for (const { name, account, ...attack } of attacks(landmarks)) {
    // The readers' connections are open already, as a proxy's would be.
    await Promise.all(Array.from({ length: READERS * 3 }, () => server.get("/healthz")));
    await server.ask("forgetDebts");
    const durationMs = Math.max(ATTACK_MS, attack.connections * MS_PER_CONNECTION);
    const round: Round = { ...attack, port: server.port, token: await tokenFor(server, account), durationMs };
    await new Promise((sent) => hammer.send(round, sent));
    peakMb = 0;
    const cpuBefore = await server.cpuMicros();
    const [timesMs, [tally]] = await Promise.all([
      pageTimes(server, tokens, durationMs),
      once(hammer, "message") as Promise<[Tally]>,
    ]);
    const cpu = ((await server.cpuMicros()) - cpuBefore) / durationMs / 10;
    const medianMs = median(timesMs);
    const answers = Object.entries(tally).map(
      ([status, count]) => `${count} × ${status === "0" ? "none" : status}`,
    );
    report.note(
      `  ${name.padEnd(34)}${medianMs.toFixed(2)} ms, slowest ${Math.round(timesMs.at(-1) as number)} ms, ` +
        `${Math.round(cpu)}% CPU, ${Math.round(peakMb)} MB; ${answers.join(", ")}`,
    );
    assert.ok(!(tally[401] || tally[500]), `${name} was answered with 401 or 500`);
    if (medianMs > worst.medianMs) Object.assign(worst, { name, medianMs });
    worst.peakMb = Math.max(worst.peakMb, peakMb);
    await sleep(RECOVERY_MS);
    await settled(server);
  }

  // The quickest is the baseline, so that a slow moment cannot flatter the ratio.
  quietTimesMs.push(await quiet(), await quiet());
  const quietMs = Math.min(...quietTimesMs);
  report.note(
    `${backend.name}: left alone, a page takes ${quietTimesMs.map((ms) => ms.toFixed(2)).join(", ")} ms`,
  );
  const series = (value: number): Series => ({ name: backend.name, samples: [{ value }] });
  const slowest = `${backend.name}: median page at worst (${worst.name})`;
  report.ratio(slowest, series(worst.medianMs), series(quietMs), { atMost: SLOWDOWN });
  report.ratio(`${backend.name}: peak memory / ${BOUND_MB} MB`, series(worst.peakMb), series(BOUND_MB), {
    atMost: 1,
  });
}

/** One token does its worst on each route in turn, from another process, while ordinary readers' pages are timed. */
export function worstToken(bench: Bench): Promise<void> {
  return onEachBackend(bench, onBackend);
}
