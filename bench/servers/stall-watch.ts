import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";

/** The monitor sees only what lies between two of its ticks. */
const TICKS_MS = 3;

/** Finds the longest time for which this process's event loop was held. */
export class StallWatch {
  private readonly delays = monitorEventLoopDelay({ resolution: 1 });

  async start(): Promise<void> {
    this.delays.reset();
    this.delays.enable();
    await sleep(TICKS_MS);
  }

  /** In milliseconds. */
  async stop(): Promise<number> {
    await sleep(TICKS_MS);
    this.delays.disable();
    return this.delays.max / 1e6;
  }
}
