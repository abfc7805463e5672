// Preloaded into the server. At each SIGUSR2 it collects garbage and prints what is left.
import { existsSync, readFileSync } from "node:fs";

const STATUS = "/proc/self/status";

process.on("SIGUSR2", () => {
  globalThis.gc?.();
  const { rss, heapUsed, external } = process.memoryUsage();
  // Pages of the mapped SQLite file count as resident, though the kernel takes them back at will.
  const mappedKb = existsSync(STATUS)
    ? Number(/RssFile:\s*(\d+)/.exec(readFileSync(STATUS, "utf8"))?.[1])
    : 0;
  const { user, system } = process.cpuUsage();
  const reading = {
    rss,
    own: rss - mappedKb * 1024,
    heap: heapUsed + external,
    cpuMs: (user + system) / 1000,
  };
  console.log(`probe ${JSON.stringify(reading)}`);
});
