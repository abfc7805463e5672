import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createClient } from "../../src/client/index.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { run } from "../../test/support/servers/programs.js";
import type { Bench } from "../harness/bench.js";
import { type Backend, onEachBackend, scratchFolder } from "../harness/datasets.js";
import { latency } from "../harness/latency.js";
import { ADMIN_KEY, type Probed, startFanline, variablesOf } from "../harness/processes.js";
import { built, openFanline } from "../harness/product.js";
import { median } from "../harness/rounds.js";
import {
  type Call,
  commandLines,
  LAST_CALLS,
  libraryCalls,
  OTHER_ROUTES,
  SHARED_CALLS,
  WHOLE_JOBS,
} from "./sweep/calls.js";
import { sweptDataset, THREAD } from "./sweep/fixture.js";

const GROWTH = 10;
const TURNS = 7;
/** A call is flagged if it grew this many times as much as its job, and by more than noise. */
const TOLERANCE = 2;
const NOISE_MS = 0.5;

type Pair<Item> = readonly [small: Item, large: Item];

async function both<From, To>(
  [small, large]: Pair<From>,
  make: (from: From) => Promise<To> | To,
): Promise<Pair<To>> {
  return [await make(small), await make(large)];
}

class Sweep {
  readonly flagged: string[] = [];

  constructor(
    private readonly bench: Bench,
    private readonly backend: string,
  ) {}

  /** The two sizes take turns. The first call is shown apart, since a cache may hide its cost from the rest. */
  async time<Subject>(
    way: string,
    subjects: Pair<Subject>,
    calls: Record<string, Call<Subject>>,
    turns = TURNS,
  ): Promise<void> {
    for (const [name, call] of Object.entries(calls)) {
      const times: Pair<number[]> = [[], []];
      for (let turn = 0; turn < turns; turn++) {
        for (const at of turn % 2 ? ([1, 0] as const) : ([0, 1] as const))
          times[at].push((await latency([subjects[at]], (subject) => call(subject, turn))).value);
      }
      this.record(way, name, times);
    }
  }

  private record(way: string, name: string, times: Pair<number[]>): void {
    const [small, large] = [median(times[0]), median(times[1])];
    const job = WHOLE_JOBS.test(name) ? GROWTH : 1;
    const outgrew = (from: number, to: number): boolean =>
      to > from * job * TOLERANCE && to - from > NOISE_MS;
    // The fastest turns must agree, since other work only ever adds time.
    const grew = outgrew(small, large) && outgrew(Math.min(...times[0]), Math.min(...times[1]));
    if (grew) this.flagged.push(`${way} ${name}`);
    const cells = [small, large, times[0][0], times[1][0]]
      .map((ms) => (ms as number).toFixed(2).padStart(10))
      .join("");
    const growth = `${(large / small).toFixed(1)}x`.padStart(8);
    this.bench.report.note(
      `${`${this.backend} ${way} ${name}`.padEnd(44)}${cells}${growth}  job ${job}x${grew ? "  GROWS" : ""}`,
    );
  }
}

async function sweepLibrary(bench: Bench, sweep: Sweep, sites: Pair<SettingOptions>): Promise<void> {
  await sweep.time("library", sites, {
    "open and close": async (options) => (await openFanline(options)).close(),
  });
  const libraries = await both(sites, (options) => openFanline(options));
  try {
    await sweep.time("library", libraries, { ...SHARED_CALLS, ...libraryCalls(scratchFolder(bench)) });
    await sweep.time("library", libraries, LAST_CALLS, 1);
  } finally {
    await both(libraries, (library) => library.close());
  }
}

async function sweepServer(bench: Bench, sweep: Sweep, sites: Pair<SettingOptions>): Promise<void> {
  const servers = new Map<SettingOptions, Probed>();
  const starts: Record<string, Call<SettingOptions>> = {
    serve: async (options) => servers.set(options, await startFanline(bench, "serve", options)),
  };
  // A worker of its own needs inboxes that it can share.
  if (sites[0].redisUrl)
    starts.worker = async (options) => (await startFanline(bench, "worker", options)).process.stop();
  await sweep.time("command", sites, starts, 1);
  const urlOf = (options: SettingOptions): string => `http://127.0.0.1:${servers.get(options)?.port}`;
  const clients = await both(sites, (options) => createClient({ url: urlOf(options), token: ADMIN_KEY }));
  await sweep.time("HTTP", clients, SHARED_CALLS);
  for (const path of OTHER_ROUTES) {
    await sweep.time("HTTP", sites, {
      async [path](options) {
        const response = await fetch(urlOf(options) + path, {
          headers: { authorization: `Bearer ${ADMIN_KEY}` },
        });
        await response.arrayBuffer();
        assert.ok(response.ok, `${path} answered ${response.status}`);
      },
    });
  }

  const folder = scratchFolder(bench);
  await writeFile(join(folder, "follows.csv"), "follower,followee\nnew,huge\n");
  const shells = await both([0, 1] as const, async (at) => ({
    lines: commandLines(
      folder,
      urlOf(sites[at]),
      (await clients[at].getPost(THREAD, { unrestricted: true })).id,
    ),
    env: { ...process.env, ...variablesOf(sites[at]) },
  }));
  const main = fileURLToPath(built("cli/main.js"));
  for (const name of Object.keys(shells[0].lines))
    await sweep.time(
      "command",
      shells,
      { [name]: ({ lines, env }) => run(process.execPath, [main, ...(lines[name] ?? [])], { env }) },
      1,
    );
  await sweep.time("HTTP", clients, LAST_CALLS, 1);
}

async function sweepBackend(bench: Bench, backend: Backend): Promise<void> {
  const { size, report } = bench;
  const sweep = new Sweep(bench, backend.name);
  const accounts = [size.sweptAccounts, GROWTH * size.sweptAccounts] as const;
  const open = (): Promise<Pair<SettingOptions>> =>
    both(accounts, async (count) => ({
      ...(await backend.open(bench, sweptDataset(bench, count))).options,
      adminKey: ADMIN_KEY,
    }));
  report.note(
    `ms at ${accounts.join(" and ")} accounts: the medians, the first calls, and the medians' growth`,
  );
  await sweepLibrary(bench, sweep, await open());
  await sweepServer(bench, sweep, await open());
  report.note(`${backend.name}: grew faster than its job: ${sweep.flagged.join("; ") || "nothing"}`);
}

/** Every method, route and command, on a small database and on one ten times as large. */
export function sweep(bench: Bench): Promise<void> {
  return onEachBackend(bench, sweepBackend);
}
