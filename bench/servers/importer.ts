// One import in a process of its own, timed from when the database is open.
import { setting } from "./setting.js";

const { openFanline } = await import(setting("LIBRARY"));
const feeds = await openFanline();
// Sampled, because the kernel's own peak can be inherited from the process that started this one.
let peakBytes = 0;
function weigh(): void {
  peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
}
setInterval(weigh, 20).unref();
const startMs = performance.now();
const { added } = await feeds.import(setting("KIND"), setting("FILE"), { onProgress: weigh });
const ms = performance.now() - startMs;
await feeds.close();
console.log(JSON.stringify({ added, ms, peakMegabytes: peakBytes / 2 ** 20 }));
