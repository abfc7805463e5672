import { pino } from "pino";
import { onTestFinished } from "vitest";
import { loadCredentials } from "../../src/auth/credentials.js";
import { createClient } from "../../src/client/index.js";
import { createProbeServer, createServer } from "../../src/http/server.js";
import { openEngine } from "../../src/library/open-engine.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { waitUntil } from "../support/servers/process.js";

export const ADMIN_KEY = "the-admin-key-of-these-tests-0123456789";

/** A server or a worker in this process, closed when the test ends. */
export async function startNode(options: object, role: "server" | "worker" = "server") {
  const settings = resolveSettings({ adminKey: ADMIN_KEY, ...options }, {});
  const logLines: string[] = [];
  const logger = pino({ level: "trace" }, { write: (line) => void logLines.push(line) });
  const engine = await openEngine(settings, logger);
  const app =
    role === "server"
      ? await createServer({ engine, settings, credentials: await loadCredentials(settings), logger })
      : await createProbeServer({ engine, logger });
  engine.services.monitor.announce(role);
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const stop = () => app.close().then(() => engine.close());
  onTestFinished(stop);
  const get = (path: string, key = ADMIN_KEY) =>
    fetch(url + path, { headers: { authorization: `Bearer ${key}` } });
  return {
    engine,
    url,
    logLines,
    stop,
    get,
    api: createClient({ url, token: ADMIN_KEY }),
    settled: () => waitUntil("fan-out to settle", async () => (await engine.stats()).unsettled === 0),
    /** The text, and each series' value by its name and labels. */
    async scrape() {
      const text = await (await get("/metrics")).text();
      const samples = Array.from(text.matchAll(/^(\w.*) (\S+)$/gm), ([, series, value]) => [
        series,
        Number(value),
      ]);
      return { text, values: Object.fromEntries(samples) };
    },
  };
}

/** Under a threshold of 2, star is pulled and bob is pushed, to one inbox. */
export async function populate({ api, settled }: Awaited<ReturnType<typeof startNode>>) {
  for (const reader of ["alice", "carol", "dan"]) await api.follow(reader, "star");
  await api.follow("alice", "bob");
  await settled();
  await api.warm("alice");
  const pushed = await api.post({ author: "bob", text: "pushed" });
  const pulled = await api.post({ author: "star", text: "pulled" });
  await settled();
  await api.timeline("alice");
  return { pushed, pulled };
}
