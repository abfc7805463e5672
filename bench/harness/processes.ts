import { randomBytes } from "node:crypto";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { NewPost, Page, Post, Stats } from "../../src/index.js";
import { type SettingName, type SettingOptions, variableOf } from "../../src/settings/definitions.js";
import { acceptsConnections, freePort, ManagedProcess } from "../../test/support/servers/process.js";
import type { Question } from "../servers/probe.js";
import type { Bench } from "./bench.js";
import { built } from "./product.js";

export const ADMIN_KEY = randomBytes(24).toString("hex");

const ANSWER_MS = 60_000;
// Idle connections are dropped before a server would drop them.
const agent = new Agent({ keepAlive: true, timeout: 2_000 });

export function timelinePath(account: string): string {
  return `/v1/accounts/${account}/timeline`;
}

function call<Answer>(port: number, path: string, body?: unknown, bearer = ADMIN_KEY): Promise<Answer> {
  const headers = {
    authorization: `Bearer ${bearer}`,
    ...(body ? { "content-type": "application/json" } : {}),
  };
  const options = { host: "127.0.0.1", port, path, method: body ? "POST" : "GET", headers, agent };
  return new Promise((resolve, reject) => {
    request({ ...options, signal: AbortSignal.timeout(ANSWER_MS) }, (response) => {
      const { statusCode = 0 } = response;
      text(response)
        .then((answer) => {
          if (statusCode >= 300) throw new Error(`${path} answered ${statusCode}: ${answer}`);
          resolve(JSON.parse(answer));
        })
        .catch(reject);
    })
      .on("error", reject)
      .end(body ? JSON.stringify(body) : undefined);
  });
}

/** A Node.js process under test, with the probe in it. A worker leaves its `port` unused. */
export class Probed {
  constructor(
    readonly process: ManagedProcess,
    readonly port: number,
    private readonly probePort: number,
  ) {}

  ask<Answer>(question: Question): Promise<Answer> {
    return call(this.probePort, `/${question}`);
  }

  get<Answer>(path: string, token?: string): Promise<Answer> {
    return call(this.port, path, undefined, token);
  }

  send<Answer>(path: string, body: unknown): Promise<Answer> {
    return call(this.port, path, body);
  }

  cpuMicros(): Promise<number> {
    return this.ask("cpuMicros");
  }

  stats(): Promise<Stats> {
    return this.ask("stats");
  }

  timeline(account: string): Promise<Page<Post>> {
    return call(this.port, timelinePath(account));
  }

  post(post: NewPost): Promise<Post> {
    return this.send("/v1/posts", post);
  }
}

async function start(
  bench: Bench,
  [script, ...args]: [string, ...string[]],
  variables: (port: number) => NodeJS.ProcessEnv,
  ready: (probed: Probed) => Promise<boolean>,
): Promise<Probed> {
  const [port, probePort] = [await freePort(), await freePort()];
  const managed = new ManagedProcess({
    command: process.execPath,
    args: ["--import", built("bench-servers/probe.js").href, fileURLToPath(built(script)), ...args],
    env: { ...process.env, ...variables(port), BENCH_PROBE_PORT: String(probePort) },
    stopSignal: "SIGKILL",
    ready: () => ready(probed),
  });
  const probed: Probed = new Probed(managed, port, probePort);
  bench.defer(() => managed.stop());
  await managed.start();
  return probed;
}

export function variablesOf(options: SettingOptions): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(options).map(([name, value]) => [variableOf(name as SettingName), String(value)]),
  );
}

/** The real command, with its default settings but for those given. */
export function startFanline(
  bench: Bench,
  command: "serve" | "worker",
  options: SettingOptions,
): Promise<Probed> {
  return start(
    bench,
    ["cli/main.js", command],
    (port) => ({
      ...variablesOf({ ...options, port, adminKey: ADMIN_KEY }),
      BENCH_ENGINE_MODULE: built("engine/engine.js").href,
    }),
    async (probed) => (command === "serve" ? acceptsConnections(probed.port) : Boolean(await probed.stats())),
  );
}

/** One of the programs in `bench/servers`. */
export function startBaseline(
  bench: Bench,
  name: string,
  settings: Record<string, string | number>,
): Promise<Probed> {
  return start(
    bench,
    [`bench-servers/${name}.js`],
    (port) =>
      Object.fromEntries(
        Object.entries({ ...settings, PORT: port, KEY: ADMIN_KEY }).map(([key, value]) => [
          `BENCH_${key}`,
          `${value}`,
        ]),
      ),
    async (probed) =>
      name.endsWith("worker") ? (await probed.cpuMicros()) > 0 : acceptsConnections(probed.port),
  );
}
