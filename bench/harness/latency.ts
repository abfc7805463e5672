import { setTimeout as sleep } from "node:timers/promises";
import { thisProcess } from "./meter.js";
import { median, type Sample } from "./rounds.js";

/** The median milliseconds of one call at a time. A gap lets the work that a call left behind finish first. */
export async function latency<Item>(
  items: readonly Item[],
  call: (item: Item) => Promise<unknown>,
  gapMs = 0,
): Promise<Sample> {
  const timesMs: number[] = [];
  const cpuBefore = await thisProcess.cpuMicros();
  for (const item of items) {
    const startMs = performance.now();
    await call(item);
    timesMs.push(performance.now() - startMs);
    if (gapMs > 0) await sleep(gapMs);
  }
  const cpuMicros = (await thisProcess.cpuMicros()) - cpuBefore;
  return { value: median(timesMs), details: { " µs process": cpuMicros / items.length } };
}
