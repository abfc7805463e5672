import pg from "pg";
import { SLOW_FLUSH, startPostgres } from "../../test/support/servers/postgres.js";
import { startProxy } from "../../test/support/servers/proxy.js";
import type { Bench } from "./bench.js";
import { DURABLE_POSTGRES } from "./datasets.js";
import { latency } from "./latency.js";

const PINGS = 21;

/** The same database, a round trip of this many milliseconds away. Timers make it a little more, so that is noted. */
export async function farAway(bench: Bench, databaseUrl: string, roundTripMs: number): Promise<string> {
  if (roundTripMs === 0) return databaseUrl;
  const url = new URL(databaseUrl);
  const proxy = await startProxy(Number(url.port), roundTripMs / 2);
  bench.defer(() => proxy.close());
  url.port = String(proxy.port);
  const client = new pg.Client(url.href);
  await client.connect();
  const { value } = await latency(Array(PINGS), () => client.query("select")).finally(() => client.end());
  bench.report.note(`a round trip of ${roundTripMs} ms takes ${value.toFixed(1)} ms`);
  return url.href;
}

/** An empty Postgres that flushes as one with a synchronous standby does. Gives its URL. */
export async function startSlowlyFlushing(bench: Bench): Promise<string> {
  const settings = { ...DURABLE_POSTGRES.settings, ...SLOW_FLUSH };
  const postgres = await startPostgres({ settings });
  bench.defer(() => postgres.kill());
  return postgres.url;
}
