// One import in a process of its own, timed from when the database is open.
import { setting } from "./setting.js";

const { openFanline } = await import(setting("LIBRARY"));
const feeds = await openFanline();
const startMs = performance.now();
const { added } = await feeds.import(setting("KIND"), setting("FILE"));
const ms = performance.now() - startMs;
await feeds.close();
console.log(JSON.stringify({ added, ms, peakMegabytes: process.resourceUsage().maxRSS / 1_024 }));
