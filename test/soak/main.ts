// npm run test:soak -- --minutes 20 --deployment embedded|dead-workers
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { DATABASE_FILE } from "../../src/backends/sqlite/driver.js";
import { TAIL_LIMITS } from "../../src/engine/delivery/inboxes/tail.js";
import { openDatabase } from "../../src/model/sqlite.js";
import { startPostgres } from "../support/servers/postgres.js";
import { freePort, startProcess, tempFolder, waitUntil } from "../support/servers/process.js";
import { startRedis } from "../support/servers/redis.js";
import { Load } from "./load.js";

const SAMPLES = 40;
const CLIENTS = 4;
const STEPS_PER_SECOND = 50;
/** The share of those steps that must be made. */
const LEAST_PACE = 0.6;
const MAX_MINUTES = 24 * 60;
const MB = 2 ** 20;
/** How far the peak of the run's last quarter may lie above that of the quarter before. */
const ALLOWED_GROWTH = { heap: 0.03, own: 0.06 };
const TABLES = ["log", "jobs", "notification_members", "webhooks", "posts"];
const RETENTION_MS = 60_000;
/** Workers trim once a minute, and may be busy. */
const TRIM_DELAY_MS = 90_000;
const TRIMMED = ["log", "notification_members"];
/** Small and short, so that each bound is reached early. */
const BOUNDS = {
  FANLINE_THRESHOLD: "100",
  FANLINE_INBOX_SIZE: "100",
  FANLINE_INBOX_TTL: "1m",
  FANLINE_CACHE_MEMORY: "2MB",
  FANLINE_LOG_RETENTION: `${RETENTION_MS}ms`,
  FANLINE_NOTIFICATION_RETENTION: `${RETENTION_MS}ms`,
};

const DEPLOYMENTS = {
  async embedded() {
    const dataDir = tempFolder("soak");
    return {
      env: { FANLINE_DATA_DIR: dataDir },
      hasWorker: true,
      async select(figure: string, table: string) {
        const database = openDatabase(join(dataDir, DATABASE_FILE), { readOnly: true });
        const value = database.prepare(`select ${figure} as value from ${table}`).get().value;
        database.close();
        return Number(value);
      },
    };
  },
  async "dead-workers"() {
    const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
    return {
      env: { FANLINE_DATABASE_URL: postgres.url, FANLINE_REDIS_URL: redis.url, FANLINE_WORKER: "false" },
      hasWorker: false,
      select: async (figure: string, table: string) =>
        Number((await postgres.query(`select ${figure} as value from fanline.${table}`))[0]?.value),
    };
  },
};

const { values } = parseArgs({
  options: {
    minutes: { type: "string", default: "20" },
    deployment: { type: "string", default: "embedded" },
    // A folder for heap snapshots of the server, from the middle of the run and from its end.
    snapshots: { type: "string" },
    // Made before the run, so that it starts with the backlog in memory at its bound, and turning over: the map
    // that holds it doubles once, when it has been full for a while.
    posts: { type: "string", default: String(1.5 * TAIL_LIMITS.jobs) },
  },
});
const minutes = Number(values.minutes);
if (!(minutes > 0 && minutes <= MAX_MINUTES) || !Object.hasOwn(DEPLOYMENTS, values.deployment)) {
  console.error(
    `Give --minutes, up to ${MAX_MINUTES}, and --deployment ${Object.keys(DEPLOYMENTS).join(" or ")}.`,
  );
  process.exit(2);
}

const deployment = await DEPLOYMENTS[values.deployment as keyof typeof DEPLOYMENTS]();
const receiver = createServer((request, response) => request.resume().on("end", () => response.end()));
await once(receiver.listen(0, "127.0.0.1"), "listening");
const [port, adminKey] = [await freePort(), randomBytes(16).toString("hex")];
const url = `http://127.0.0.1:${port}`;
const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const server = await startProcess({
  command: process.execPath,
  args: [
    "--expose-gc",
    ...(values.snapshots ? ["--heapsnapshot-signal=SIGHUP", `--diagnostic-dir=${values.snapshots}`] : []),
    "--import",
    "tsx",
    "--import",
    path("probe.ts"),
    path("../../src/cli/main.ts"),
    "serve",
  ],
  env: {
    ...BOUNDS,
    ...deployment.env,
    FANLINE_PORT: String(port),
    FANLINE_ADMIN_KEY: adminKey,
    FANLINE_WEBHOOK_URL: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`,
    FANLINE_WEBHOOK_SECRET: `whsec_${randomBytes(24).toString("base64")}`,
  },
  ready: async () => (await fetch(`${url}/healthz`)).ok,
});

async function probe(): Promise<Record<"rss" | "own" | "heap" | "cpuMs", number>> {
  for (const line of server.output.split("\n"))
    if (/"level":"?(warn|error|[45]0)/.test(line)) console.log(line);
  server.output = "";
  process.kill(server.pid as number, "SIGUSR2");
  return JSON.parse(await waitUntil("the probe", () => /^probe (.*)\n/m.exec(server.output)?.[1]));
}

const load = new Load(url, adminKey);
await load.prepare(Number(values.posts));
const first = await probe();
const [startMs, runMs] = [performance.now(), minutes * 60_000];
const clients = Array.from({ length: CLIENTS }, async () => {
  const everyMs = (1000 * CLIENTS) / STEPS_PER_SECOND;
  for (let nowMs = startMs; nowMs < startMs + runMs; nowMs = performance.now()) {
    await Promise.all([load.step(), sleep(everyMs)]);
  }
});

const print = (cells: unknown[]) => console.log(cells.map((cell) => String(cell).padStart(13)).join(""));
print(["minute", "resident MB", "unmapped MB", "heap MB", "log", "jobs", "notified", "webhooks", "posts"]);
const samples: (typeof first)[] = [];
for (let at = 1; at <= SAMPLES; at++) {
  await sleep(Math.max(0, startMs + (runMs * at) / SAMPLES - performance.now()));
  const sample = await probe();
  samples.push(sample);
  if (values.snapshots && at % (SAMPLES / 2) === 0) process.kill(server.pid as number, "SIGHUP");
  const figures = [
    (performance.now() - startMs) / 60_000,
    sample.rss / MB,
    sample.own / MB,
    sample.heap / MB,
  ];
  print([
    ...figures.map((figure) => figure.toFixed(1)),
    ...(await Promise.all(TABLES.map((table) => deployment.select("count(*)", table)))),
  ]);
}
await Promise.all(clients);

const steps = [...load.counts.values()].reduce((sum, count) => sum + count);
const cores = ((await probe()).cpuMs - first.cpuMs) / (performance.now() - startMs);
console.log(`\n${steps} steps of ${load.counts.size} kinds; the server used ${cores.toFixed(2)} of a core.`);
const verdicts = (["heap", "own"] as const).map((measure) => {
  const [before = 0, after = 0] = [2, 3].map((quarter) => {
    const part = samples.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4);
    return Math.max(...part.map((sample) => sample[measure] / MB));
  });
  const level = after <= before * (1 + ALLOWED_GROWTH[measure]);
  console.log(
    `${measure === "own" ? "Resident, less mapped files" : "Heap"}: a peak of ${before.toFixed(1)} MB in the ` +
      `third quarter and ${after.toFixed(1)} MB in the last. ${level ? "Level" : "STILL GROWING"}.`,
  );
  return level;
});
if (steps < LEAST_PACE * STEPS_PER_SECOND * minutes * 60) {
  console.log("TOO FEW STEPS for a leak to show. Run it on a machine that is less busy.");
  verdicts.push(false);
}
for (const table of deployment.hasWorker ? TRIMMED : []) {
  const ageMs = Date.now() - (await deployment.select("min(time_ms)", table));
  const trimmed = ageMs <= RETENTION_MS + TRIM_DELAY_MS;
  console.log(
    `The oldest row of ${table} is ${Math.round(ageMs / 1000)} s old. ${trimmed ? "Trimmed" : "NOT TRIMMED"}.`,
  );
  verdicts.push(trimmed);
}
process.exit(verdicts.every(Boolean) ? 0 : 1);
