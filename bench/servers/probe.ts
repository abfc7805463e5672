// Preloaded into each process under test, ours and the baselines alike. It answers on a loopback port of its own.
import cluster from "node:cluster";
import { createServer } from "node:http";
import { Session } from "node:inspector/promises";
import { StallWatch } from "./stall-watch.js";

type Engine = { stats(): Promise<unknown> };
let engine: Engine | undefined;

// The counters are not on the HTTP surface, so this notes the engine that the command opens.
if (process.env.BENCH_ENGINE_MODULE) {
  const { Engine } = await import(process.env.BENCH_ENGINE_MODULE);
  const open = Engine.open.bind(Engine);
  Engine.open = async (parts: unknown): Promise<Engine | undefined> => {
    engine = await open(parts);
    return engine;
  };
}

const stalls = new StallWatch();
const inspector = new Session();

const questions = {
  cpuMicros(): number {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
  stats: () => engine?.stats(),
  /** Has the meter start afresh at its next call, which spares a benchmark a minute's wait. */
  async forgetDebts(): Promise<void> {
    const { Meter } = await import(new URL("../http/meter/meter.js", process.env.BENCH_ENGINE_MODULE).href);
    const { admit } = Meter.prototype;
    Meter.prototype.admit = function (...given: unknown[]): void {
      Meter.prototype.admit = admit;
      this.accounts.clear();
      this.writes.buckets.clear();
      admit.apply(this, given);
    };
  },
  watchStalls: () => stalls.start(),
  longestStallMs: () => stalls.stop(),
  async startProfile(): Promise<void> {
    inspector.connect();
    await inspector.post("Profiler.enable");
    await inspector.post("Profiler.start");
  },
  async stopProfile(): Promise<unknown> {
    const { profile } = await inspector.post("Profiler.stop");
    inspector.disconnect();
    return profile;
  },
};

export type Question = keyof typeof questions;

const server = createServer(async (request, response) => {
  try {
    response.end(JSON.stringify((await questions[request.url?.slice(1) as Question]()) ?? null));
  } catch (error) {
    response.writeHead(500).end(String(error));
  }
});
// A server's children inherit the probe, and their parent has its port.
if (cluster.isPrimary) server.listen(Number(process.env.BENCH_PROBE_PORT), "127.0.0.1").unref();
